#!/bin/sh
set -eu

# A build for another CPU could crash here, and a portable one would be handicapped. It takes about a second.
gcc /opt/venv/lib/python3.*/site-packages/word2vec/includes/word2vec.c -o /tmp/word2vec \
  -lm -pthread -Ofast -march=native -funroll-loops -w

# Spark refuses a user without a name, which is what `docker run --user` makes.
if ! getent passwd "$(id -u)" >/dev/null; then
  echo "guest:x:$(id -u):$(id -g)::/tmp:/bin/sh" >/tmp/passwd
  export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/tmp/passwd NSS_WRAPPER_GROUP=/etc/group
fi

exec "$@"
