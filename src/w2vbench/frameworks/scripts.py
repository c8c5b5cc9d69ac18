"""The scripts of an export, which repeat its training in the framework's own words."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from w2vbench.files.masking import MASK
from w2vbench.frameworks.trainers.protocol import FINAL_ALPHA_SHARE
from w2vbench.settings import Settings

_SHELL = """\
#!/bin/sh
# Trains vectors.txt again. It needs {needs}.
set -e
cd "$(dirname "$0")"
{commands}
"""
_GENSIM = '''\
"""Train vectors.txt again. This needs only `pip install gensim=={version}`."""

from pathlib import Path

from gensim.models import word2vec

corpus = str(Path(__file__).with_name("corpus.txt"))
model = word2vec.Word2Vec(
    sg={sg}, hs={hs}, negative={negative}, ns_exponent={ns_exponent},
    vector_size={size}, window={window}, min_count={min_count}, sample={sample},
    alpha={alpha}, min_alpha={min_alpha}, seed={seed}, workers={workers},
)
model.build_vocab({feed})
model.train({feed}, total_words=model.corpus_total_words, epochs={epochs})
model.wv.save_word2vec_format(Path(__file__).with_name("vectors.txt"))
'''


def write_gensim_script(folder: Path, settings: Settings, seed: int, version: str, feed: str) -> None:
    derived = {"hs": settings.hs, "min_alpha": settings.alpha * FINAL_ALPHA_SHARE}
    script = _GENSIM.format(**vars(settings), **derived, seed=seed, version=version, feed=feed)
    (folder / "train.py").write_text(script, "utf-8")


def write_shell_script(folder: Path, needs: str, *commands: Sequence[str]) -> None:
    """Write train.sh. What is masked in a command is asked of the environment."""
    numbers = count(1)

    def variable(_: object) -> str:  # between the single quotes of a word
        return f"""'"${{HIDDEN_{next(numbers)}:?is a value that may be secret}}"'"""

    lines = re.sub(re.escape(MASK), variable, "\n".join(map(shlex.join, commands)))
    script = folder / "train.sh"
    script.write_text(_SHELL.format(needs=" ".join(needs.split()), commands=lines), "utf-8")
    script.chmod(0o755)


def with_environment(environment: Mapping[str, str], command: Sequence[str]) -> list[str]:
    """Put before a command those of its variables that name no path of this machine."""
    own = [f"{name}={value}" for name, value in environment.items() if not Path(value).is_absolute()]
    return ["env", *own, *command] if own else list(command)
