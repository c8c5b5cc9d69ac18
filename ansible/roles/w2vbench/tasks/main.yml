---
- name: Make the folder
  ansible.builtin.file:
    path: "{{ w2vbench_folder }}"
    state: directory
    mode: "0755"
  register: w2vbench_home

- name: Let a benchmark that is still running end undisturbed
  ansible.builtin.import_tasks: wait.yml

- name: Name the job by all that decides its result
  vars:
    archive: "{{ playbook_dir }}/../dist/{{ hostvars.localhost.w2vbench_build.stdout | regex_search('w2vbench-[0-9.]+tar.gz') }}"
  block:
    - name: Take the checksums of the suite and the corpus
      ansible.builtin.stat:
        path: "{{ item }}"
        follow: true
      loop: "{{ [archive, w2vbench_corpus] | select }}"
      delegate_to: localhost
      register: w2vbench_files
      failed_when: not w2vbench_files.stat.isreg | default(false)

    - name: Choose the folders
      vars:
        checksums: "{{ w2vbench_files.results | map(attribute='stat.checksum') }}"
        suite: "{{ [checksums[0], w2vbench_install, w2vbench_python, w2vbench_extras, w2vbench_image, w2vbench_gpu] }}"
        job: "{{ [suite, checksums, w2vbench_flags, w2vbench_platform, w2vbench_price_per_hour, w2vbench_run] }}"
      ansible.builtin.set_fact:
        w2vbench_archive: "{{ archive }}"
        w2vbench_suite: "{{ w2vbench_home.path }}/suite-{{ (suite | to_json | checksum)[:12] }}"
        w2vbench_job: "{{ w2vbench_home.path }}/job-{{ (job | to_json | checksum)[:12] }}"

- name: Make the folders of the suite and the job
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: ["{{ w2vbench_suite }}", "{{ w2vbench_job }}/corpus"]

- name: Bring the suite
  ansible.builtin.unarchive:
    src: "{{ w2vbench_archive }}"
    dest: "{{ w2vbench_suite }}"
    extra_opts: [--strip-components=1]
    creates: "{{ w2vbench_suite }}/PKG-INFO"

- name: Install it
  ansible.builtin.include_tasks: "{{ w2vbench_install }}.yml"

- name: Bring the corpus
  ansible.builtin.copy:
    src: "{{ w2vbench_corpus }}"
    dest: "{{ w2vbench_job }}/corpus/"
    mode: "0644"
  when: w2vbench_corpus is truthy

- name: Run the benchmark
  ansible.builtin.import_tasks: run.yml
