name: w2vbench

x-common: &common
  image: w2vbench:cpu
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  init: true
  user: ${W2VBENCH_USER:-1000:1000}
  volumes:
    # Docker would create a missing folder as root, and the results could not be written.
    - {type: bind, source: ../persistent, target: /work/persistent, bind: {create_host_path: false}}

services:
  cpu:
    <<: *common
    network_mode: none

  gpu:
    <<: *common
    image: w2vbench:gpu
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    profiles: [gpu]
    network_mode: none
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  notebook:
    <<: *common
    profiles: [notebook]
    # It listens on the container's own address, which only the host's loopback leads to.
    command: [jupyter, lab, --no-browser, --ip=0.0.0.0, --port=8888, visualize_report.ipynb]
    ports: ["127.0.0.1:8888:8888"]
