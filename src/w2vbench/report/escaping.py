"""Names and labels come from users, and must stay text in every format."""

import re

from w2vbench.messages import CONTROL_CODES, without_control_codes

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "†": r"$\dagger$",
    # After the `\\` that ends a row, these would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
} | {special: "\\" + special for special in "&%$#_{}"}


def as_markdown_text(words: str) -> str:
    """No markup, no link and no @mention."""
    escaped = re.sub(
        r"[\\`*\[\]|#~$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(words)
    )
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    return re.sub(r"@(?=\S)", "@&#8203;", escaped.translate(str.maketrans(entities)))


def as_markdown_code(command: str) -> str:
    """An indented block, which nothing in the command can close."""
    return f"    {_one_line(command)}"


def as_latex_text(words: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(words).translate(str.maketrans(_LATEX))).replace("–", "--")


def as_csv_text(words: str) -> str:
    """A spreadsheet would take these for formulas."""
    return without_control_codes(f"'{words}" if re.match(r"\s*[=+@-]|[\t\r]", words) else words)


def _one_line(words: str) -> str:
    return " ".join(CONTROL_CODES.sub(" ", words).split())
