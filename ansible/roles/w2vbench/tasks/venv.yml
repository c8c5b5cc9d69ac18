---
- name: Install the system's packages
  become: true
  ansible.builtin.apt:
    name: "{{ w2vbench_packages }}"
    install_recommends: false
    cache_valid_time: 86400
  when: w2vbench_packages is truthy

- name: Install the suite into a virtual environment
  vars:
    extras: "{{ w2vbench_extras | map('regex_replace', '^tensorflow$', 'tensorflow-gpu') if w2vbench_gpu | bool else w2vbench_extras }}"
  ansible.builtin.shell:
    cmd: >-
      {{ w2vbench_python | quote }} -m venv venv &&
      venv/bin/pip install --no-cache-dir --constraint constraints.txt
      {{ ('.[' ~ extras | join(',') ~ ']') | quote }} &&
      touch installed
    chdir: "{{ w2vbench_suite }}"
    creates: installed

- name: Say how to start it
  ansible.builtin.set_fact:
    w2vbench_start: "{{ (w2vbench_suite ~ '/venv/bin/w2vbench') | quote }}"
