---
all:
  vars:
    w2vbench_flags: [--rounds, "3"]
  hosts:
    small:
      ansible_host: small.example.org
      w2vbench_platform: 4-core-vm
      w2vbench_price_per_hour: 0.17
    large:
      ansible_host: large.example.org
      w2vbench_platform: 32-core-vm
      w2vbench_price_per_hour: 1.36
      w2vbench_install: docker
