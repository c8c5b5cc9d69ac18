"""The user's SQL, from --where and --select, and the types that it sees.

A column of text stays text, so that no id changes. Only where the SQL needs a number or a date, and all the column's
values are such, is it converted.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import duckdb
from duckdb.sqltypes import DuckDBPyType

from w2vbench.messages import InputError, listed, quoted
from w2vbench.tables.database import Database, as_literals, as_name, cause_of, is_list, parts_of
from w2vbench.tables.dialect import MISSING

# An id such as 007 is no number, and nor is one that a float would round.
_INTEGER, _LONG_INTEGER = r"0|-?[1-9]\d{0,17}", r"0|-?[1-9]\d{0,36}"
_FLOAT = r"[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
_WHOLE_FLOAT = r"(0|-?[1-9]\d{0,14})(\.0)?"  # as pandas writes ids beside a gap
_ISO_DAY, _DAY = (
    re.compile(r"\d{4}-\d\d-\d\d.*"),
    re.compile(r"\d{4}-\d\d-\d\d.*|\d{1,4}([-/.])\d\d?\1\d{1,4}( .*)?"),
)
_ORDERINGS = re.compile(r"COMPARE_(LESSTHAN|GREATERTHAN|(NOT_)?BETWEEN).*")
_ORDERING_FUNCTIONS = re.compile(
    r"(arg_?)?(min|max)(_by)?|least|greatest|median|quantile.*|list_(reverse_)?sort"
)
_TEXT_FUNCTIONS = re.compile(
    r"!?~~.*|\|\||concat.*|unnest|list|array_agg|string_agg|first|last|any_value|count"
)

Node = dict[str, Any]  # of the syntax tree that DuckDB's json_serialize_sql gives
# Is given a column's SQL, its type, its title, and a query of its values as `v`. Returns the SQL that the user sees.
Converter = Callable[[str, DuckDBPyType, str, str], str]


@dataclass(frozen=True)
class Query:
    """The flags that say which rows a table has."""

    select: str | None = None
    where: str | None = None
    date_format: str | None = None
    keeps_order: bool = False


@dataclass
class UserSql:
    """One query or condition, with the names in it by how it uses them. Those are in lower case."""

    database: Database
    flag: str
    text: str
    date_format: str | None
    names: set[str] = field(default_factory=set)  # as they are spelled
    ordered: set[str] = field(default_factory=set)  # or compared with a number
    sorted: set[str] = field(default_factory=set)
    computed: set[str] = field(default_factory=set)
    quoted: set[str] = field(default_factory=set)  # said to equal a text in quotes
    dated: set[str] = field(default_factory=set)  # said to come before or after a date in quotes
    may_be_null: set[str] = field(default_factory=set)
    not_numbers: dict[str, str] = field(default_factory=dict)  # a value that keeps each such column text
    may_reorder: bool = False
    made_floats: bool = False

    @classmethod
    def parse(cls, database: Database, flag: str, text: str, date_format: str | None) -> Self:
        """Read the SQL. If it is not just one condition or one query, `statement` will refuse it."""
        sql = cls(database, flag, text, date_format)
        nodes = list(_nodes(sql._tree()))
        for node in nodes:
            sql._name_sorted_columns(node)
        for node in nodes:
            sql._note_use(node)
        for node in reversed(nodes):  # a use of `price AS p` counts for `price`
            for names in sql.ordered, sql.sorted, sql.computed, sql.quoted, sql.dated:
                if node.get("alias", "").casefold() in names:
                    names.update(_column_names([node]))
        return sql

    def _tree(self) -> Node:
        whole = self.text if self.flag == "--select" else f"SELECT ({self.text}\n)"
        return dict(json.loads(self.database.first("SELECT json_serialize_sql(?)", whole)[0]))

    def _name_sorted_columns(self, node: Node) -> None:
        """Take ORDER BY 2, or ALL, for the columns that it stands for."""
        chosen = node.get("select_list", [])
        for order in (one for modifier in node.get("modifiers", ()) for one in modifier.get("orders", ())):
            place = order["expression"].get("literal", {}).get("text", "")
            if place.isdecimal() or order["expression"]["class"] == "STAR":
                if any(one["class"] == "STAR" for one in chosen):
                    raise InputError(
                        f"with *, {self.flag} cannot sort by a column's number; name it in ORDER BY"
                    )
                meant = chosen[int(place) - 1 : int(place)] if place else chosen
                self.ordered |= _column_names(meant)
                self.sorted |= _column_names(meant)

    def _note_use(self, node: Node) -> None:
        self.names.update(node.get("column_names", ()), node.get("using_columns", ()))
        self.may_reorder |= node.get("class") in ("WINDOW", "SUBQUERY")
        operands = list(_operands(node))
        names = _column_names(operands)
        kind, function = str(node.get("type")), node.get("function_name", "")
        if kind.startswith("COMPARE_"):
            self._note_comparison(kind, names, operands)
        elif _ORDERING_FUNCTIONS.fullmatch(function) or "null_order" in node:
            self.ordered |= names
            self.sorted |= names
        elif kind.endswith("_NULL"):
            self.may_be_null |= names
        elif kind == "OPERATOR_CAST":
            self._note_cast(node["type_expr"].get("type_name", "").casefold(), names)
        elif (function and not _TEXT_FUNCTIONS.fullmatch(function)) or node.get("class") in (
            "OPERATOR",
            "CASE",
        ):
            self.computed |= names

    def _note_comparison(self, kind: str, names: set[str], operands: list[Node]) -> None:
        constants = (one.get("child", one) if one["class"] == "CAST" else one for one in operands)
        literals = [one["literal"] for one in constants if "literal" in one]
        texts = [one["text"] for one in literals if one["kind"] == "STRING"]
        is_ordering = bool(_ORDERINGS.fullmatch(kind))
        if any(map(_DAY.fullmatch, texts)) and is_ordering:
            self.dated |= names
        elif any(map(_ISO_DAY.fullmatch, texts)) and self.date_format:
            self.dated |= names
            is_ordering = True
        (self.ordered if is_ordering or len(literals) > len(texts) else self.quoted).update(names)

    def _note_cast(self, type_name: str, names: set[str]) -> None:
        if type_name.startswith(("date", "timestamp")) and self.date_format:
            self.ordered |= names
            self.dated |= names
        elif type_name not in ("varchar", "text", "string"):
            self.may_be_null |= names

    def statement(self, attempt: Callable[[Converter, str], str], titles: str) -> str:
        """Return the query that `attempt` builds around this SQL, with as few columns converted as it needs."""
        try:
            sql = self._checked()
            with suppress(duckdb.BinderException):
                return self._bound(attempt(self._converter(self.ordered), sql))
            return self._bound(attempt(self._converter(self.ordered | self.computed), sql))
        except (duckdb.ProgrammingError, duckdb.PermissionException, duckdb.NotImplementedException) as error:
            raise self.refusal(cause_of(error), titles) from error

    def refusal(self, cause: str, titles: str) -> InputError:
        form = (
            "one SQL condition on" if self.flag == "--where" else "one SELECT from the table rows, which has"
        )
        cast = (
            ", and cast one that is not all numbers, as in try_cast(price AS DOUBLE), which makes its other values NULL"
            if "VARCHAR" in cause
            else ""
        )
        if self.dated:
            cast += "; write a date like '2024-01-31'"
        elif cast and self.not_numbers:
            cast += "; " + listed(
                [f"{title} holds {quoted(value, 40)}" for title, value in self.not_numbers.items()]
            )
        return InputError(
            f"{self.database.name}: cannot use {self.flag} {quoted(self.text)} ({cause}); "
            f"write {form} the columns {titles}{cast}"
        )

    def _checked(self) -> str:
        if self.flag == "--where":
            duckdb.SQLExpression(f"({self.text}\n)")  # refuses all but one expression
        tree = self._tree()
        if tree["error"] or len(tree["statements"]) != 1:
            raise duckdb.ParserException(tree.get("error_message", "it is not one statement"))
        # As DuckDB spells it, so that no closing semicolon or comment is left.
        whole = self.database.first("SELECT json_deserialize_sql(?)", json.dumps(tree))[0]
        return f"({self.text}\n)" if self.flag == "--where" else f"({whole})"

    def _bound(self, query: str) -> str:
        self.database.connection.sql(query)
        return query

    def _converter(self, needed: set[str]) -> Converter:
        def converted(value: str, kind: DuckDBPyType, title: str, values: str) -> str:
            if kind.id == "struct":
                own = {name: f"{value}.{as_name(name)}" for name in parts_of(kind)}
                fields = {
                    name: converted(own[name], inner, name, f"SELECT v.{as_name(name)} AS v FROM ({values})")
                    for name, inner in parts_of(kind).items()
                }
                packed = ", ".join(f"{as_name(name)} := {sql}" for name, sql in fields.items())
                return value if fields == own else f"struct_pack({packed})"
            if is_list(kind):
                element = f"element{len(values)}"  # a name of its own at each depth
                inner = converted(
                    element, parts_of(kind)["child"], title, f"SELECT unnest(v) AS v FROM ({values})"
                )
                return value if inner == element else f"list_transform({value}, lambda {element}: {inner})"
            if kind == "JSON" and not self.database.first(
                f"FROM ({values}) WHERE json_type(v) IN ('ARRAY', 'OBJECT') LIMIT 1"
            ):
                # Some records have a number here, and others text.
                return self._leaf(
                    f"({value} ->> '$')", title, f"SELECT v ->> '$' AS v FROM ({values})", needed
                )
            return self._leaf(value, title, values, needed) if kind == "VARCHAR" else value

        return converted

    def _leaf(self, value: str, title: str, values: str, needed: set[str]) -> str:
        """Return the SQL for a column of text. Among numbers or dates, a word such as NA is a missing value."""
        name, text = title.casefold(), f"nullif(trim({value}), '')"
        if name not in needed | self.quoted | self.may_be_null:
            return value
        known = f"SELECT trim(v) AS v FROM ({values}) WHERE trim(v) NOT IN ('', {as_literals(MISSING)})"

        if not self.database.first(f"FROM ({known}) LIMIT 1"):
            return "NULL" if name in needed - self.quoted else text
        no_number = self._misfit(known, f"regexp_full_match(v, '{_LONG_INTEGER}|{_FLOAT}')")
        if no_number is not None and name in needed:
            self.not_numbers[title] = no_number
        if no_number is not None or name in self.dated:
            return self._as_dates(text, title, known, needed)
        for pattern, kind in self._number_types(name, needed):
            if self._misfit(known, f"regexp_full_match(v, '{pattern}')") is None:
                self.made_floats |= kind == "DOUBLE"
                return f"try_cast(nullif(nullif({text}, 'NaN'), 'nan') AS {kind})"
        if name in self.quoted and self._has_false_decimals(known):
            return f"try_cast({text} AS BIGINT)"
        return text if name in self.quoted else f"if({text} IN ({as_literals(MISSING)}), NULL, {text})"

    def _has_false_decimals(self, values: str) -> bool:
        has_point = self._misfit(values, "NOT contains(v, '.')") is not None
        return has_point and self._misfit(values, f"regexp_full_match(v, '{_WHOLE_FLOAT}')") is None

    def _misfit(self, values: str, fits: str) -> str | None:
        """Return a value for which the condition `fits` does not hold."""
        found = self.database.first(f"FROM ({values}) WHERE ({fits}) IS NOT TRUE LIMIT 1")
        return found[0] if found else None

    def _as_dates(self, text: str, title: str, values: str, needed: set[str]) -> str:
        """Return the SQL for a column as dates, if it holds only those and is used so, or else as it is."""
        name, date_sql = title.casefold(), self.database.date_sql
        for date_format in dict.fromkeys([self.date_format, None]):
            odd = self._misfit(
                values, rf"regexp_matches(v, '\d') AND {date_sql('v', date_format)} IS NOT NULL"
            )
            if odd is None:
                is_needed = name in needed or (date_format and name in self.quoted)
                return f"make_timestamptz({date_sql(text, date_format)}::BIGINT)" if is_needed else text
        if name in self.dated:
            raise InputError(
                f"{self.database.name}: {self.flag} compares {title!r} with a date, but its value {quoted(str(odd))} "
                "is not clearly one; give --date-format, or fix that value"
            )
        if name in self.sorted and self._would_sort_wrongly(values):
            raise InputError(
                f"{self.database.name}: {self.flag} sorts by {title!r}, which would be sorted as text because of "
                f"{quoted(self.not_numbers[title])}; give --date-format if it holds dates, or else cast it, as in "
                f"try_cast({title} AS DOUBLE) or {title}::VARCHAR"
            )
        return text

    def _would_sort_wrongly(self, values: str) -> bool:
        """Tell whether most values are numbers or dates whose order is not that of their text."""
        figures = r"regexp_full_match(v, '[-+]?\d[-\d.,/: ]*')"
        is_uneven = "count(DISTINCT len(v)) FILTER (is_figure) > 1"
        has_year_last = r"bool_or(regexp_matches(v, '^\d\d?[-/.]\d+[-/.]'))"
        query = (
            f"SELECT avg(is_figure::INTEGER) > 0.5 AND ({is_uneven} OR {has_year_last}) "
            f"FROM (SELECT v, {figures} AS is_figure FROM ({values}))"
        )
        return bool(self.database.first(query)[0])

    def _number_types(self, name: str, needed: set[str]) -> list[tuple[str, str]]:
        """Return the types that a column of numbers may get. As floats, 1.10 and 1.1 would be one id."""
        exact = [(_INTEGER, "BIGINT"), (_LONG_INTEGER, "HUGEINT")]
        if name in needed - self.quoted:
            return [*exact, (_FLOAT, "DOUBLE")]
        return exact if name in needed else []


def _nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    for part in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(part)


def _operands(node: Node) -> Iterator[Node]:
    """Yield the expressions right below this one."""
    for key, value in node.items():
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, dict) and key not in ("orders", "partitions"):
                inner = part.get("expression", part) if key == "arguments" else part
                if "class" in inner:
                    yield inner


def _column_names(nodes: list[Node]) -> set[str]:
    return {node["column_names"][-1].casefold() for node in nodes if node.get("class") == "COLUMN_REF"}
