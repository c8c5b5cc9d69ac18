"""A trainer for --add-framework that misbehaves as told: actor.py ROLE CORPUS OUTPUT SIZE MIN_COUNT."""

import os
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

random.seed(0)
role, corpus, output, size, min_count, *rest = sys.argv[1:]
counts = Counter(Path(corpus).read_text("utf-8").split())
words = [word for word, count in counts.items() if count >= int(min_count)]


def write(words, size=int(size), scale=1.0, promised=None):
    rows = (" ".join([word, *(str(scale * random.gauss(0, 1)) for _ in range(size))]) for word in words)
    Path(output).write_text("\n".join([f"{promised or len(words)} {size}", *rows, ""]), "utf-8")


def hang_with_descendants():
    """A child in our group, and a grandchild that left both our session and its parent."""
    if os.fork() == 0 and os.fork() == 0:
        os.setsid()
        if os.fork():
            os._exit(0)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    with Path(rest[0]).open("a") as pids:
        print(os.getpid(), file=pids)
    time.sleep(300)


if role == "later-hang":
    role = "random" if rest[1] == "1" else "hang"
if role == "hang-once":  # in its second round, and never again; it notes each seed that it is given
    with Path(rest[0]).with_name("seeds").open("a") as seeds:
        print(rest[1], file=seeds)
    role = "hang" if rest[1] == "2" and not Path(rest[0]).exists() else "random"
if role == "later-crash":
    role = "random" if rest[0] == "1" else "crash"

match role:
    case "random":
        write(words)
    case "costly":  # CPU seconds, MiB and seconds of sleep
        held = b"x" * (int(rest[1]) << 20)
        while time.process_time() < float(rest[0]):
            pass
        time.sleep(float(rest[2]))
        write(words)
    case "busy":  # millions of turns of a loop
        for _ in range(int(rest[0]) * 1_000_000):
            pass
        write(words)
    case "uneven":  # slow, and far slower with an even seed
        while time.process_time() < (0.3 if int(rest[0]) % 2 else 0.9):
            pass
        write(words)
    case "copy":  # of a vector file, but for seed 3
        write(words) if rest[1] == "3" else Path(output).write_bytes(Path(rest[0]).read_bytes())
    case "ones":
        Path(output).write_text("".join(f"{word}{' 1' * int(size)}\n" for word in words), "utf-8")
    case "nan":
        write(words, scale=float("nan"))
    case "infinite":
        write(words, scale=float("inf"))
    case "exploded":
        write(words, scale=1e6)
    case "missing-word":
        write(words[1:])
    case "extra-word":
        write([*words, "intruder"])
    case "wrong-size":
        write(words, size=3)
    case "truncated":
        write(words[:-1], promised=len(words))
    case "garbage":
        Path(output).write_text("this is not\na vector file at all\n")
    case "nothing":
        print("all done")
    case "crash":
        print("reading the corpus")
        sys.exit("out of [bold]cheese")
    case "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    case "kill-supervisor":
        os.kill(os.getppid(), signal.SIGKILL)
    case "hang":
        hang_with_descendants()
    case "tell-all":
        print(*rest, os.environ["SERVICE_TOKEN"], end="")
        write(words)
    case "environment":
        print(os.environ["OMP_NUM_THREADS"], os.environ["OPENBLAS_NUM_THREADS"], *sorted(os.listdir()))  # noqa: PTH208
        write(words)
