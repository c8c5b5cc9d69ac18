---
- name: Write the job's script
  ansible.builtin.template:
    src: job.sh.j2
    dest: "{{ w2vbench_job }}/job.sh"
    mode: "0600" # its flags may hold a password

- name: Start it, apart from this connection and holding the host's lock
  ansible.builtin.shell:
    cmd: flock ../lock setsid --fork sh job.sh >/dev/null 2>&1
    chdir: "{{ w2vbench_job }}"
    creates: status

- name: Wait for it
  ansible.builtin.import_tasks: wait.yml

- name: Read how it ended
  ansible.builtin.shell:
    cmd: tail -n 60 log; exit "$(cat status 2>/dev/null || echo 2)"
    chdir: "{{ w2vbench_job }}"
  register: w2vbench_ending
  changed_when: false
  failed_when: false

- name: Fetch the result
  ansible.builtin.fetch:
    src: "{{ w2vbench_job }}/result.json"
    dest: "{{ w2vbench_results }}/{{ inventory_hostname }}-{{ w2vbench_job | basename }}.json"
    flat: true
  when: w2vbench_ending.rc <= 1

- name: Show why it failed
  ansible.builtin.fail:
    msg: "{{ w2vbench_ending.stdout_lines }}"
  when: w2vbench_ending.rc != 0
