"""Tokenize raw prose as word2vec is usually given it: in lower case, without punctuation."""

import re
import string
import unicodedata

_JOINERS = "'_"  # as in don't and new_york
_WHITE_SPACE = re.compile(r"\s")
_LOOSE_JOINER = re.compile(rf"[{_JOINERS}](?:(?<!\S.)[{_JOINERS}]*|[{_JOINERS}]*(?!\S))")


class _Spacing(dict[int, str]):
    """A table for `str.translate`. It goes by Unicode's categories, since `\\w` would cut Hindi at its vowels."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_punctuation = character in string.punctuation or unicodedata.category(character).startswith("P")
        self[code] = " " if is_punctuation else character
        return self[code]


_SPACING = _Spacing({ord(joiner): joiner for joiner in _JOINERS} | {ord("\u2019"): "'"})


def as_token(phrase: str) -> str:
    """Make one token of an item. A space is _, and other white space its code, so that `A  B` is not `A B`."""
    return _WHITE_SPACE.sub(lambda space: "_" if space[0] == " " else f"_U+{ord(space[0]):04X}_", phrase)


def lower_case(text: str) -> str:
    """Return the text in lower case, which keeps ß apart from ss. Python would give the Turkish İ a second dot."""
    return text.replace("İ", "i").lower()


def words_of_prose(text: str, keep_case: bool = False) -> list[str]:
    return _LOOSE_JOINER.sub(" ", (text if keep_case else lower_case(text)).translate(_SPACING)).split()
