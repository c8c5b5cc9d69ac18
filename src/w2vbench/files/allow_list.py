"""Keep of a user's command only what is plainly no secret: programs, scripts, flags' names and what we filled in."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from w2vbench.files.masking import MASK, SOURCE_FILE, UsersWord

_START, _END = "\ue000", "\ue001"  # around a value that we filled in
_FILLED = re.compile(f"({_START}[^{_END}]*{_END})")
_SHELL = r"(ba|da|z)?sh"
_PYTHON = r"python[\d.]*"
_PROGRAM = rf"{_SHELL}|{_PYTHON}|env|java|node|perl|ruby|julia|Rscript|nice|taskset|docker|uv|make|word2vec"
# After one dash, any other word may be a letter with its value, as in -phunter2.
_ONE_DASH = (
    "train|input|output|size|dim|window|ws|sample|hs|negative|neg|threads?|iter|epochs?|min-?[cC]ount|alpha|lr|"
    "binary|cbow|debug|verbose|seed|loss|minn|maxn|bucket|jar|cp"
)
_FLAG = re.compile(rf"--[A-Za-z][\w.-]*(=|$)|-D[\w.]+=|-({_ONE_DASH})(=|$)|-[A-Za-z]")
_NAME = re.compile(r"[A-Za-z_][\w.-]*=(?=[^=])")  # Base64 ends in = too
_IN_A_LINE = re.compile(r"""((?:"[^"]*"|'[^']*'|[^\s;&|<>()])+)""")
_SHORTEST_IN_A_LOG = 4  # masking each 1 or 100 would leave nothing to read


def filled(value: object) -> str:
    """Mark a value as ours, for `allow_listed`."""
    return f"{_START}{value}{_END}"


def allow_listed(words: Sequence[str], marked: Sequence[str]) -> list[UsersWord]:
    """Return the words, each with what may be shown of it. `marked` are the same words, with `filled` values."""
    result = []
    for at, (word, text) in enumerate(zip(map(UsersWord, words), marked, strict=True)):
        before, word.hidden = marked[:at], []
        if _follows(before, _SHELL, r"-\w*c"):
            parts = _IN_A_LINE.split(text)  # the gaps are at the even places
            tokens, start = parts[1::2], 0
            for number, token in enumerate(tokens):
                start = number if re.search("[;&|]", parts[2 * number]) else start
                parts[2 * number + 1] = _shown(token, tokens[start:number], word.hidden)
            word.shown = _unmarked("".join(parts))
        else:
            word.shown = _unmarked(_shown(text, before, word.hidden))
        pieces = (piece for one in word.hidden for piece in (one, *re.split(r"""[][\s=:,;&@?(){}'"]""", one)))
        word.secrets = {piece for piece in pieces if len(piece) >= _SHORTEST_IN_A_LOG}
        result.append(word)
    return result


def _shown(token: str, before: Sequence[str], hidden: list[str]) -> str:
    """Return what may be shown of a token, and add the rest to `hidden`."""
    match = _FLAG.match(token)
    if not match and (_START in token or not (before and before[-1].startswith("-"))):
        match = _NAME.match(token)
    name = match[0] if match else ""
    value = token.removeprefix(name)
    last = PurePath(value).name
    is_program = not name and all(word == "env" or _NAME.match(word) for word in before)
    is_path = re.fullmatch(r"\.\.?(/[\w ./+-]*)?", value)
    is_code = re.fullmatch(rf"([\w ./+-]*/)?({SOURCE_FILE}|{_PROGRAM})", value)
    if (is_program and not re.search(r"\s", last)) or is_path or is_code or _follows(before, _PYTHON, "-m"):
        return name + (last or value)
    parts = _FILLED.split(value)
    for at in range(0, len(parts), 2):
        if not re.fullmatch(r"\W{0,2}", parts[at]):
            # A log is masked word by word, so it also needs the word that this is a part of.
            hidden += [parts[at], _unmarked(value if name.endswith("=") else token)]
            parts[at] = MASK
    return name + "".join(parts)


def _follows(before: Sequence[str], program: str, flag: str) -> bool:
    """Tell whether the words end in this program and its own flags, of which this is the last."""
    last_program = next((word for word in reversed(before) if not word.startswith("-")), "")
    return bool(re.fullmatch(program, PurePath(last_program).name) and re.fullmatch(flag, before[-1]))


def _unmarked(text: str) -> str:
    return text.replace(_START, "").replace(_END, "")
