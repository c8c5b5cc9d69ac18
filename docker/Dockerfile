# From the top of the checkout: docker build --file docker/Dockerfile --target cpu --tag w2vbench:cpu .
ARG BASE=debian:12.12-slim

FROM ${BASE} AS runtime
# gcc stays, because the C tool and the simd kernel are compiled for the CPU where the image runs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        "gcc=4:12.*" "libc6-dev=2.36-*" "libnss-wrapper=1.1.*" "openjdk-17-jre-headless=17.*" "python3=3.11.*" \
    && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/venv/bin:$PATH W2VBENCH_CACHE=/opt/cache HOME=/tmp LANG=C.UTF-8

FROM runtime AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        "maven=3.8.*" "openjdk-17-jdk-headless=17.*" "python3-venv=3.11.*" \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
# One tiny training builds DL4J into the cache, which any user may then add to.
RUN python3 -m venv /opt/venv \
    && pip install --no-cache-dir --constraint /source/constraints.txt "/source[lab,originalc,spark,tensorflow]" \
    && ln --symbolic --force /tmp/word2vec /opt/venv/bin/word2vec \
    && w2vbench run --frameworks dl4j --corpus planted:20k --epochs 1 --rounds 1 --holdout 0 --output-dir /tmp/first \
    && chmod --recursive a+rwX /opt/cache

FROM runtime AS cpu
RUN useradd --uid 1000 --home-dir /tmp bench && install --directory --owner bench /work /work/persistent
COPY --from=build /opt /opt
COPY --chown=bench visualize_report.ipynb /work/
COPY docker/entrypoint.sh /usr/local/bin/
ARG IMAGE=w2vbench:cpu
ENV W2VBENCH_IMAGE=${IMAGE}
USER 1000
WORKDIR /work
VOLUME /work/persistent
ENTRYPOINT ["entrypoint.sh"]
CMD ["w2vbench", "run"]

# CUDA comes from NVIDIA's wheels, and the driver from the host.
FROM cpu AS gpu
USER 0
COPY constraints.txt /opt/
RUN pip install --no-cache-dir --constraint /opt/constraints.txt "tensorflow[and-cuda]"
ARG IMAGE=w2vbench:gpu
ENV W2VBENCH_IMAGE=${IMAGE} NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
