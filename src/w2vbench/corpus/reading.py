"""The flags that say how to read a corpus, and the facts that reading it gives."""

import re
from array import array
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.prose import words_of_prose
from w2vbench.tables.dialect import MISSING

if TYPE_CHECKING:
    from w2vbench.tables.user_sql import Query

USUAL_COLUMN = "text"

Block = tuple[str, int, str]  # the name of its file, the number of its first line or 0, and some text


class Column(NamedTuple):
    flag: str
    path: str  # a title, a number from 1, or a field as in events.aid


@dataclass
class Facts:
    """The counts of a text's words, of what had to change in it, and of each line's tokens."""

    counts: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)
    spellings: dict[str, str] = field(
        default_factory=dict
    )  # the user's own id, for each token that may be spelled otherwise
    line_tokens: "array[int]" = field(default_factory=lambda: array("H"))
    # Each held-out item, after the one before it.
    last_items: list[tuple[str, str]] = field(default_factory=list)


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
    order_by: tuple[str, ...] = ()
    date_format: str | None = None
    next_item: bool = False
    keep_order: bool = False
    baskets: bool = False
    where: str | None = None
    select: str | None = None
    split_time: str | None = None
    missing: str | None = None
    bipartite: bool = False
    holds_nothing_out: bool = False  # for an export; it has no flag

    @classmethod
    def of(cls, options: Options) -> Self:
        """Take only what decides the prepared text, which is cached by that."""
        reading = cls(**options.model_dump(include={one.name for one in fields(cls)}))
        return replace(reading, keep_case=options.keep_case and options.tokenize)

    def __post_init__(self) -> None:
        columns = [self.order_by] if isinstance(self.order_by, str) else self.order_by
        object.__setattr__(self, "order_by", tuple(columns))
        if any(map(str.isalnum, self.separator or "")):
            raise InputError(
                "--separator takes punctuation, such as , or '|'; tabs and spaces always separate"
            )
        if self.order_by and not (self.group_by or "." in (self.text_column or "")):
            raise InputError(
                "--order-by sorts the rows of each session; name the sessions' column with --group-by"
            )
        if self.keep_order and self.baskets:
            raise InputError(
                "--keep-order says that the rows are in order, and --baskets that they have none; give only one"
            )
        if self.date_format and not (self.order_by or self.where or self.select):
            raise InputError("--date-format describes the column of --order-by; name that too")
        if self.split_time and not (self.order_by and self.next_item):
            lacking = {"--order-by COLUMN": not self.order_by, "--next-item": not self.next_item}
            raise InputError(
                "--split-time says what --next-item asks about, by the times of --order-by; "
                f"add {' and '.join(flag for flag, is_lacking in lacking.items() if is_lacking)}"
            )
        if self.needs_a_table and (self.plain_text or self.skipped_fields):
            raise InputError(
                f"{self.needs_a_table} needs a table's columns, which "
                f"{'--plain-text' if self.plain_text else f'--text-column {self.text_column}'} turns off; give only one"
            )

    def words(self, text: str) -> list[str]:
        spaced = self.spaced(text)
        return words_of_prose(spaced, self.keep_case) if self.tokenize else spaced.split()

    def spaced(self, text: str) -> str:
        return text.translate(dict.fromkeys(map(ord, self.separator), " ")) if self.separator else text

    @property
    def needs_a_table(self) -> str | None:
        """The first flag that only a table can serve."""
        flags = {"--group-by": self.group_by, "--where": self.where, "--select": self.select}
        return next((flag for flag, value in flags.items() if value), None)

    @property
    def query(self) -> "Query":
        from w2vbench.tables.user_sql import Query  # only tables need DuckDB

        return Query(self.select, self.where, self.date_format, self.keep_order)

    @property
    def skipped_fields(self) -> int:
        """How many fields at the start of each line --text-column 2- and the like leave out."""
        return int(start[1]) - 1 if (start := re.fullmatch(r"([1-9]\d?)-", self.text_column or "")) else 0

    @property
    def no_item(self) -> list[str]:
        """The values that stand for a missing item or node."""
        return ["", *(MISSING if self.missing is None else self.missing.split(","))]

    @property
    def no_key(self) -> list[str]:
        """The same for a session or a time, where one value for all that are missing would join strangers."""
        others = ["None", "none", "NONE", "Null", "NAN", "NaT", "na", "nil", "-", "?"]
        return self.no_item + (others if self.missing is None else [])

    @property
    def columns(self) -> dict[str, Column]:
        """The columns to read, by what queries call them."""
        return {
            "item": Column("--text-column", self.text_column or USUAL_COLUMN),
            **({"session": Column("--group-by", self.group_by)} if self.group_by else {}),
            **{f"time{at}": Column("--order-by", path) for at, path in enumerate(self.order_by)},
        }

    @property
    def has_sessions(self) -> bool:
        """Whether the user has said that each line is a session, and not a sentence."""
        return self.next_item or self.baskets

    @property
    def has_items(self) -> bool:
        """Whether each row of a log holds an item. Grouped rows may be sentences too."""
        are_sentences = not self.text_column or self.tokenize or " " in (self.separator or "")
        return bool(self.group_by or self.order_by) and not are_sentences

    @property
    def has_items_in_lists(self) -> bool:
        """Whether each element of a list is an item, spaces and all."""
        return self.is_log and not (self.tokenize or " " in (self.separator or ""))

    @property
    def is_log(self) -> bool:
        return self.has_sessions or self.has_items

    @property
    def flags(self) -> list[str]:
        given = {name: value for name, value in vars(self).items() if value not in (None, False)}
        given.pop("holds_nothing_out", None)
        spelled = {f"--{name.replace('_', '-')}": value for name, value in given.items()}
        return [
            flag if value is True else f"{flag}={value}"
            for flag, values in spelled.items()
            for value in (values if isinstance(values, tuple) else [values])
        ]
