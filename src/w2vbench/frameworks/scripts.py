"""The scripts of an export, which repeat its training in the framework's own words.

Each takes the path of the prepared text, and refuses a text with another hash.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from w2vbench.frameworks.trainers.protocol import FINAL_ALPHA_SHARE
from w2vbench.masking import MASK
from w2vbench.settings import Settings

_SHELL = """\
#!/bin/sh
# Trains {result} again: sh train.sh TEXT, where TEXT is the prepared text (default: corpus.txt beside this file).
# It needs {needs}.
set -e
folder=$(cd "$(dirname "$0")" && pwd)
text=${{1:-$folder/corpus.txt}}
if [ ! -f "$text" ] || [ "$(sha256sum <"$text")" != "{sha256}  -" ]; then
  echo "Give the path of the prepared text, whose SHA-256 is {sha256}." >&2
  exit 2
fi
work=$(mktemp -d "$folder/.training.XXXXXX")
trap 'rm -r "$work"' EXIT
ln -s "$(realpath -- "$text")" "$work/corpus.txt"
cd "$work"
{commands}
mv {result} "$folder"
"""
_GENSIM = '''\
"""Train vectors.txt again: python train.py TEXT

TEXT is the prepared text (default: corpus.txt beside this file). It needs {needs}.
"""

import hashlib
import sys
from pathlib import Path

from gensim.models import word2vec

SHA256 = "{sha256}"

corpus = sys.argv[1] if sys.argv[1:] else str(Path(__file__).with_name("corpus.txt"))
digest = hashlib.sha256()
if Path(corpus).is_file():
    with open(corpus, "rb") as text:
        for line in text:
            digest.update(line)
if digest.hexdigest() != SHA256:
    sys.exit("Give the path of the prepared text, whose SHA-256 is " + SHA256 + ".")

model = word2vec.Word2Vec(
    sg={sg}, hs={hs}, negative={negative}, ns_exponent={ns_exponent},
    vector_size={size}, window={window}, min_count={min_count}, sample={sample},
    alpha={alpha}, min_alpha={min_alpha}, seed={seed}, workers={workers},
)
model.build_vocab({feed})
model.train({feed}, total_words=model.corpus_total_words, epochs={epochs})
model.wv.save_word2vec_format(Path(__file__).with_name("vectors.txt"))
'''


def write_gensim_script(
    folder: Path, settings: Settings, seed: int, sha256: str, needs: str, feed: str
) -> None:
    derived = {"hs": settings.hs, "min_alpha": settings.alpha * FINAL_ALPHA_SHARE}
    script = _GENSIM.format(**vars(settings), **derived, seed=seed, sha256=sha256, needs=needs, feed=feed)
    (folder / "train.py").write_text(script, "utf-8")


def write_shell_script(
    folder: Path, sha256: str, needs: str, *commands: Sequence[str], result: str = "vectors.txt"
) -> None:
    """Write train.sh, whose commands see the folders beside it. What is masked is asked of the environment."""
    numbers = count(1)

    def variable(_: object) -> str:  # between the single quotes of a word
        return f"""'"${{HIDDEN_{next(numbers)}:?is a value that may be secret}}"'"""

    links = [["ln", "-s", f"../{path.name}"] for path in sorted(folder.iterdir()) if path.is_dir()]
    lines = re.sub(re.escape(MASK), variable, "\n".join(map(shlex.join, [*links, *commands])))
    script = folder / "train.sh"
    script.write_text(
        _SHELL.format(needs=" ".join(needs.split()), sha256=sha256, commands=lines, result=result), "utf-8"
    )
    script.chmod(0o755)


def with_environment(environment: Mapping[str, str], command: Sequence[str]) -> list[str]:
    """Put before a command those of its variables that name no path of this machine."""
    own = [f"{name}={value}" for name, value in environment.items() if not Path(value).is_absolute()]
    return ["env", *own, *command] if own else list(command)


def how_to_install(releases: Sequence[str], own_builds: Sequence[str]) -> str:
    """Say what to install. A package that came from a file or a folder may be a stranger's on an index."""
    parts = [f"your own build of {name} (not an index's package of that name)" for name in own_builds]
    return ", and ".join([*parts, *([f"`pip install {shlex.join(releases)}`"] if releases else [])])
