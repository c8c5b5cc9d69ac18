---
- name: Pack the suite
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Build the source archive, whose bytes change only when the checkout does
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, build, --sdist, --outdir, "{{ playbook_dir }}/../dist", "{{ playbook_dir }}/.."]
      register: w2vbench_build
      changed_when: false

- name: Benchmark every host, each at its own pace
  hosts: all:!localhost
  strategy: free
  gather_facts: false
  roles: [w2vbench]

- name: Compare the hosts that have results
  hosts: localhost
  gather_facts: false
  vars:
    results: "{{ hostvars[groups.all | first].w2vbench_results | default(playbook_dir ~ '/../persistent/hosts') }}"
  tasks:
    - name: Write the report
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, w2vbench, report, "{{ results }}", --output, "{{ results }}/report.html"]
      changed_when: false

    - name: Say where it is
      ansible.builtin.debug:
        msg: "{{ (results ~ '/report.html') | realpath }}"
