"""Which format a table's file has. It imports no DuckDB, since a plain text is asked too."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Literal
from urllib.parse import unquote

from w2vbench.files.finding import unpacked_name
from w2vbench.files.unpacking import PARQUET, Unpacked

Kind = Literal["delimited", "json", "parquet"]

_BY_SUFFIX: dict[str, Kind] = {".csv": "delimited", ".tsv": "delimited"}
_BY_SUFFIX |= dict.fromkeys((".json", ".jsonl", ".ndjson"), "json")
_OBJECTS_OR_TEXTS = rb'(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])'
_NUMBERS = rb"\[\s*\[\s*-?\d[-+.\de]*\s*[,\]]|\[\d+(, ?\d+)+\] *\r?\n"
_JSON = rb"(\xef\xbb\xbf)?\s*(%s|%s)" % (_OBJECTS_OR_TEXTS, _NUMBERS)
_PART = re.compile(
    r"(.*/)?(part[-_.]?\d|data_\d|[^/]*\d-of-\d)[^/]*|.*=.*/.*"
)  # as Spark and others name them


def kind_by_name(name: str) -> Kind | None:
    return _BY_SUFFIX.get(unpacked_name(name).suffix.lower())


def kind_of(file: Unpacked) -> Kind | None:
    """Return the format that a file's name or its first bytes show. Delimited text may show neither."""
    if file.starts_with(PARQUET):
        return "parquet"
    return kind_by_name(file.name) or ("json" if file.starts_with(_JSON) else None)


def are_parts(names: Iterable[PurePath]) -> bool:
    """Tell whether these are the pieces of one table. Hugging Face's train-0-of-2 and test-0-of-1 are not."""
    names = list(names)
    splits = {found[0] for name in names if (found := re.match(r".*?(?=\d+-of-\d)", name.name))}
    return bool(names) and len(splits) <= 1 and all(_PART.fullmatch(name.as_posix()) for name in names)


def partitions_of(name: str, source: PurePath) -> dict[str, str]:
    """Return the key=value folders between the source that the user named and one of its files."""
    pairs = (folder.partition("=") for folder in PurePath(name).relative_to(source).parts[:-1])
    return {
        unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }
