---
- name: Wait until no benchmark runs, for two weeks at most
  ansible.builtin.command:
    argv: [flock, --wait, "120", "{{ w2vbench_home.path }}/lock", "true"]
  register: w2vbench_lock
  until: w2vbench_lock.rc == 0
  retries: 10000
  delay: 1
  changed_when: false
