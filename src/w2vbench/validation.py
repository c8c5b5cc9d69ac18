"""Check flags and TOML files against pydantic types, and say in one sentence what is wrong."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from w2vbench.files.reading import read_lines
from w2vbench.messages import InputError

T = TypeVar("T")


def flag(placeholder: str | None, help_text: str, default: Any = None, **limits: Any) -> Any:
    """Declare a field that is also a flag. A switch has no placeholder, and a default of `...` means none."""
    return Field(default, title=placeholder, description=help_text, **limits)


def read_toml(path: Path, shape: type[T]) -> T:
    text = "\n".join(line for _, line in read_lines(path))
    try:
        return TypeAdapter(shape).validate_python(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error


def describe(error: ValidationError, spell: Callable[[str], str] = str) -> str:
    """Put pydantic's errors in plain words; `spell` writes a field's name as the user typed it."""
    problems = []
    for problem in error.errors()[:3]:
        field = spell(".".join(map(str, problem["loc"])))
        if problem["type"] == "missing":
            problems.append(f"{field} is missing")
        elif problem["type"] == "extra_forbidden":
            problems.append(f"{field} is not a known key")
        elif problem["type"] == "value_error":
            problems.append(": ".join(filter(None, [field, str(problem["ctx"]["error"])])))
        else:
            rule = problem["msg"].split(" ", 1)[1].split(", unable to parse")[0]
            may_be_secret = problem["loc"][:1] in (("command",), ("build",), ("requires",))
            problems.append(
                f"{field} {rule}" + ("" if may_be_secret else f", but is {problem['input']!r:.60}")
            )
    return "; ".join(problems)
