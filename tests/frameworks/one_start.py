"""Run several commands of one trainer after one start of its framework: one_start.py MODULE COMMANDS.

COMMANDS is JSON: the arguments of each training, by name. NAME.threads gets how many threads and processes it used.
"""

import importlib
import json
import os
import runpy
import sys
import threading
from pathlib import Path

import psutil


def train(module, name, arguments):
    started = set()  # Python's threads are gone at the end; a library's pool is not

    def count_thread(*_):
        started.add(threading.current_thread())
        sys.setprofile(None)

    threading.setprofile(count_thread)
    os.register_at_fork(after_in_parent=lambda: started.add(object()))
    sys.argv = [module, *arguments]
    runpy.run_module(module, run_name="__main__")
    Path("vectors.txt").rename(f"{name}.txt")
    Path(f"{name}.threads").write_text(str(len(started) + psutil.Process().num_threads()))


module, commands = sys.argv[1], json.loads(sys.argv[2])
sys.path[0] = "."
importlib.import_module(module)
del sys.modules[module]  # its imports stay
for name, arguments in commands.items():
    if "spark" in module:  # each session is new, in the one JVM
        train(module, name, arguments)
    elif os.fork():  # TensorFlow sets its threads up only once in a process
        assert os.wait()[1] == 0, name
    else:
        train(module, name, arguments)
        os._exit(0)
for jvm in psutil.Process().children():
    jvm.terminate()
    jvm.wait()
