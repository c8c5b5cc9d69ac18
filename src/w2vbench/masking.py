"""Mask secrets in commands and logs.

Of a user's own command, only what is plainly no secret is kept: programs, scripts, flags' names and what we filled in.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePath
from typing import Any

MASK = "***"
SOURCE_FILE = (
    r"[\w .+-]+\.(py|pyx|pxd|pxi|sh|bash|pl|rb|js|mjs|ts|jl|lua|R|r|java|scala|kt|go|php|awk|c|cc|cpp|cxx|h|hh|hpp|"
    r"cu|cuh|rs|f90|zig|nim|swift|cs|hs|ml|cmake|mk|gradle)"
    r"|(GNUm|M|m)akefile|CMakeLists\.txt|meson\.build|pom\.xml|go\.mod|Cargo\.toml|pyproject\.toml|setup\.cfg"
)

_NAME = (
    r"(?:(?:secret|passw(?:or)?d|passphrase|credential|\.token|\.key)[\w.-]*|token|key|auth|sig|signature)"
)
_VALUE = r"""("[^"\0]*"|'[^'\0]*'|[^\s\0&;'"]+)"""
# Each has two groups: what comes before a secret, and the secret. They read a command's words joined by NUL.
_PLACES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A whole word, spaces and all: NAME=x, --flag=NAME=x, or the one after --NAME.
        rf"((?:^|\0)(?:-[\w-]+=)?[\w.-]*{_NAME}=)([^\0]+)",
        rf"((?:^|\0)-[\w.-]*{_NAME}\0)(?!--)([^\0]+)",
        # Inside a word: a shell's script, a JVM's options, a URL's query, or an HTTP header.
        rf"({_NAME}=| -[\w.-]*{_NAME} +(?!--)|authorization: *(?:\w+ +)?){_VALUE}",
        # A URL's user, who may be a token, and password, which may hold a slash but is no port.
        r"((?<!ssh)://)([^/\s\0]+|[^/:\s\0]+:(?!\d+/)[^@\s\0]+)(?=@)",
    )
]
# Of a Spark setting or a URL's query, only these values are shown.
_PLAIN = r"(?i:true|false|\d{1,3}|\d+[kmgt]b?)"
_OUR_SPARK_SETTINGS = (
    r"spark\.master=.*|spark\.driver\.(host|bindAddress)=127\.0\.0\.1"
    r"|spark\.driver\.defaultJavaOptions=-XX:ActiveProcessorCount=.*=trainers/spark-log4j2\.properties"
)
_SPARK_SETTING = re.compile(rf"(?s)(?!{_OUR_SPARK_SETTINGS})([^=]+=)(?!{_PLAIN}$)(.+)")
_QUERY = re.compile(rf"""([?&][\w.-]+=)(?!{_PLAIN}(?![^\s&#]))([^\s&#'"]+)""")
# The folders of an absolute path, alone or inside a word. Two slashes start a host's name, and three a path.
FOLDERS = re.compile(r"""(?:^|(?<=^-\w)|(?<=[=:,'" ]))(?://)?/(?:[^/=:,'"&|;<>]*[^/=:,'"&|;<> ]/)+""")
_SHORT = 8  # anything shorter may be part of an innocent word
_LONGEST_LINE = 1 << 16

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
_ASSIGNMENT = re.compile(r"[A-Za-z_][\w.-]*=(?=[^=])")  # Base64 ends in = too
_IN_A_LINE = re.compile(r"""((?:"[^"]*"|'[^']*'|[^\s;&|<>()])+)""")
_SHORTEST_IN_A_LOG = 4  # masking each 1 or 100 would leave nothing to read


class UsersWord(str):
    """A word of a user's command. It carries its secrets with it, into the log of whichever child gets it."""

    shown: str
    hidden: list[str]
    secrets: set[str]


def filled(value: object) -> str:
    """Mark a value as ours, for `allow_listed`."""
    return f"{_START}{value}{_END}"


def allow_listed(words: Sequence[str], marked: Sequence[str]) -> list[UsersWord]:
    """Return the words, each with what may be shown of it. `marked` are the same words, with `filled` values."""
    result = []
    for at, word in enumerate(map(UsersWord, words)):
        word.hidden = []
        word.shown = _shown_word(marked[at], marked[:at], word.hidden, _last_part)
        pieces = (piece for one in word.hidden for piece in (one, *re.split(r"""[][\s=:,;&@?(){}'"]""", one)))
        word.secrets = {piece for piece in pieces if len(piece) >= _SHORTEST_IN_A_LOG}
        result.append(word)
    return result


def with_whole_paths(marked: Sequence[str]) -> list[str]:
    """Return what may be shown of each word, as `allow_listed` does, but with the folders of programs and scripts."""
    return masked_by_name(_shown_word(text, marked[:at], [], str) for at, text in enumerate(marked))


def _last_part(path: str) -> str:
    return PurePath(path).name or path


def _shown_word(text: str, before: Sequence[str], hidden: list[str], show_path: Callable[[str], str]) -> str:
    if not _follows(before, _SHELL, r"-\w*c"):
        return _unmarked(_shown(text, before, hidden, show_path))
    parts = _IN_A_LINE.split(text)  # the gaps are at the even places
    tokens = parts[1::2]
    start = 0
    for number, token in enumerate(tokens):
        start = number if re.search("[;&|]", parts[2 * number]) else start
        parts[2 * number + 1] = _shown(token, tokens[start:number], hidden, show_path)
    return _unmarked("".join(parts))


def _shown(token: str, before: Sequence[str], hidden: list[str], show_path: Callable[[str], str]) -> str:
    """Return what may be shown of a token, and add the rest to `hidden`."""
    match = _FLAG.match(token)
    if not match and (_START in token or not (before and before[-1].startswith("-"))):
        match = _ASSIGNMENT.match(token)
    name = match[0] if match else ""
    value = token.removeprefix(name)
    last = PurePath(value).name
    is_program = not name and all(word == "env" or _ASSIGNMENT.match(word) for word in before)
    is_path = re.fullmatch(r"\.\.?(/[\w ./+-]*)?", value)
    is_code = re.fullmatch(rf"([\w ./+-]*/)?({SOURCE_FILE}|{_PROGRAM})", value)
    if (is_program and not re.search(r"\s", last)) or is_path or is_code or _follows(before, _PYTHON, "-m"):
        return name + show_path(value)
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


@cache
def slow_hash(*words: str) -> str:
    """Hash words that may hold a password. It takes 16 MiB and tens of milliseconds, so guesses are costly."""
    return hashlib.scrypt(ascii(words).encode(), salt=b"w2vbench", n=1 << 14, r=8, p=1, dklen=32).hex()


def shown_words(words: Sequence[UsersWord]) -> list[str]:
    """Return what may be shown of a user's command, with a hash of the rest as its last word."""
    hidden = [part for word in words for part in word.hidden]
    return [word.shown for word in words] + ([f"#{slow_hash(*hidden)[:6]}"] if hidden else [])


def masked_words(words: Iterable[str]) -> list[str]:
    """Mask the words of a command of ours, which takes a user's text only in Spark's settings and in URLs."""
    return masked_by_name(_without_values(words, set()))


def _without_values(words: Iterable[str], hidden: set[str]) -> Iterator[str]:
    def hide(match: re.Match[str]) -> str:
        hidden.add(match[match.re.groups])
        return match[match.re.groups - 1] + MASK

    flag = ""
    for word in words:
        start = ""
        if word.startswith("-"):
            flag = word.partition("=")[0]
            start = word[: len(flag) + 1]
        rest = word.removeprefix(start)
        if flag in ("--conf", "--spark-conf") and (match := _SPARK_SETTING.fullmatch(rest)):
            rest = hide(match)
        yield start + (_QUERY.sub(hide, rest) if "://" in rest else rest)


def masked_by_name(words: Iterable[str]) -> list[str]:
    command = "\0".join(words)
    for place in _PLACES:
        command = place.sub(rf"\1{MASK}", command)
    return command.split("\0") if command else []


def masked(text: str) -> str:
    return "".join(masked_words([text]))


def secrets_of(argv: Sequence[str], environment: Mapping[str, str]) -> set[str]:
    """Return the secrets that a child is given, and so may print. A short variable, like USE_AUTH=1, is none."""
    inherited = _secrets_in(f"{name}={value}" for name, value in environment.items())
    hidden = {secret for word in argv if isinstance(word, UsersWord) for secret in word.secrets}
    list(_without_values(argv, hidden))
    lines = {line for secret in hidden for line in secret.splitlines() if line.strip()}
    return _secrets_in(argv) | lines | {secret for secret in inherited if len(secret) >= _SHORT}


def _secrets_in(words: Iterable[str]) -> set[str]:
    command = "\0".join(words)
    found = {match[2].strip("'\"") for place in _PLACES for match in place.finditer(command)}
    passwords = {secret.partition(":")[2] for secret in found}
    return {line for secret in found | passwords for line in secret.splitlines() if line.strip()}


class MaskingWriter:
    """A writer that masks secrets. It passes on whole lines, since a secret may arrive in two parts."""

    def __init__(self, write: Callable[[bytes], None], secrets: Iterable[str]) -> None:
        self._write = write
        self._held = b""
        self._secrets = sorted(map(os.fsencode, secrets), key=len, reverse=True)

    def write(self, chunk: bytes) -> None:
        text = self._held + chunk
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        if not self._secrets or len(text) - end > _LONGEST_LINE:
            end = len(text)
        self._held = text[end:]
        self._write(self._masked(text[:end]))

    def flush(self) -> None:
        self._write(self._masked(self._held))

    def _masked(self, text: bytes) -> bytes:
        for secret in self._secrets:
            if len(secret) >= _SHORT:
                text = text.replace(secret, MASK.encode())
            elif secret in text:
                text = re.sub(rb"(?<!\w)%b(?!\w)" % re.escape(secret), MASK.encode(), text)
        return text


def without_secrets(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Mask the secrets in Spark's flags, the only ones that take settings and URLs."""
    return dict(flags) | {
        name: masked(value) if isinstance(value, str) else masked_words(["--conf", *value])[1:]
        for name, value in flags.items()
        if value and name in ("spark_conf", "spark_master", "spark_stage")
    }
