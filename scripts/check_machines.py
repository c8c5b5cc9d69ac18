"""Check the recipe, data hash and validity of machine files: `check_machines.py [FILE_OR_FOLDER…]`."""

import sys
from pathlib import Path

from w2vbench.files.finding import files_in
from w2vbench.messages import InputError
from w2vbench.store.machine_file import read_machine_file
from w2vbench.store.saved_run import read_json


def passes(path: Path) -> bool:
    try:
        if path.is_dir():
            return all(list(map(passes, files_in(path))))
        print(
            f"{path}: ok, with {', '.join(one.framework for one in read_machine_file(read_json(path), path))}"
        )
    except InputError as error:
        print(error, file=sys.stderr)
        return False
    return True


if __name__ == "__main__":
    results = [passes(Path(word)) for word in sys.argv[1:] or ["docs/machines"]]
    sys.exit(0 if all(results) else 1)
