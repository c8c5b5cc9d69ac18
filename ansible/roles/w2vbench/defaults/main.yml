---
# The host's label and price in the report.
w2vbench_platform: "{{ inventory_hostname }}"
w2vbench_price_per_hour:
# Any flags of `w2vbench run`.
w2vbench_flags: []
# A file on this machine, which is copied to each host.
w2vbench_corpus:
# A finished benchmark is not repeated until this, the flags, the corpus or the checkout changes.
w2vbench_run: first

# venv or docker.
w2vbench_install: venv
w2vbench_python: python3
w2vbench_extras: [originalc, spark, tensorflow]
# Installed with apt, as root. Make it empty on other systems, or where you are not root.
w2vbench_packages: [default-jdk-headless, gcc, libc6-dev, maven, python3-venv]
# An image to pull. Without one, it is built on the host.
w2vbench_image:
# TensorFlow with CUDA, or the GPU image.
w2vbench_gpu: false

# On each host, and on this machine.
w2vbench_folder: ~/w2vbench
w2vbench_results: "{{ playbook_dir }}/../persistent/hosts"
