---
- name: Name the image
  ansible.builtin.set_fact:
    w2vbench_tag: "{{ w2vbench_image or 'w2vbench:' ~ w2vbench_suite | basename }}"

- name: Pull the image
  ansible.builtin.command:
    argv: [docker, pull, "{{ w2vbench_tag }}"]
  register: w2vbench_pull
  changed_when: "'up to date' not in w2vbench_pull.stdout"
  when: w2vbench_image is truthy

- name: Build the image
  ansible.builtin.command:
    cmd: >-
      docker build --file docker/Dockerfile --target {{ 'gpu' if w2vbench_gpu | bool else 'cpu' }}
      --build-arg IMAGE={{ w2vbench_tag }} --tag {{ w2vbench_tag }} --iidfile image-id .
    chdir: "{{ w2vbench_suite }}"
    creates: image-id
  when: w2vbench_image is falsy

- name: Say how to start it
  ansible.builtin.set_fact:
    w2vbench_start: >-
      docker run --rm --init --user "$(id -u):$(id -g)" {{ '--gpus 1' if w2vbench_gpu | bool else '' }}
      --volume "$PWD:/job" --workdir /job {{ w2vbench_tag | quote }} w2vbench
