"""The flags that say how to read a corpus."""

from dataclasses import dataclass, fields, replace
from typing import Self

from w2vbench.messages import InputError
from w2vbench.options import Options

USUAL_COLUMN = "text"
OR_PLAIN = "or read the whole file as words with --plain-text"


@dataclass(frozen=True)
class Reading:
    """The options for reading a corpus. The fields are spelled as their flags are."""

    encoding: str | None = None
    text_column: str | None = None
    group_by: str | None = None
    separator: str | None = None
    plain_text: bool = False
    tokenize: bool = False
    keep_case: bool = False
    order_by: str | None = None
    date_format: str | None = None
    next_item: bool = False

    @classmethod
    def of(cls, options: Options) -> Self:
        """Take only what decides the prepared text, which is cached by that."""
        reading = cls(**options.model_dump(include={field.name for field in fields(cls)}))
        return replace(reading, keep_case=options.keep_case and options.tokenize)

    def __post_init__(self) -> None:
        if any(map(str.isalnum, self.separator or "")):
            raise InputError(
                "--separator takes punctuation, such as , or '|'; tabs and spaces always separate"
            )
        if self.order_by and not self.group_by:
            raise InputError(
                "--order-by sorts the rows of each session; name the sessions' column with --group-by"
            )
        if self.date_format and not self.order_by:
            raise InputError("--date-format describes the column of --order-by; name that too")

    @property
    def columns(self) -> dict[str, str]:
        """The names of the columns to read, by the flag that names each."""
        text = self.text_column or USUAL_COLUMN
        named = {"--text-column": text, "--group-by": self.group_by, "--order-by": self.order_by}
        return {flag: name for flag, name in named.items() if name}

    @property
    def is_log(self) -> bool:
        """Whether the lines are sessions of items. Grouped rows may be sentences too."""
        are_sentences = not self.text_column or self.tokenize or " " in (self.separator or "")
        return self.next_item or bool(self.group_by and not are_sentences)

    @property
    def flags(self) -> list[str]:
        given = {f"--{name.replace('_', '-')}": value for name, value in vars(self).items() if value}
        return [flag if value is True else f"{flag}={value}" for flag, value in given.items()]
