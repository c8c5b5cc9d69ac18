"""Signs that the tokens are not the ones that the user means. Such a corpus still trains, and scores well."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from w2vbench.corpus.events import GROUPED, OUT_OF_ORDER
from w2vbench.corpus.items import JOINED
from w2vbench.messages import quoted

# In English prose, about 7% of tokens are "the", and about as many end in a comma.
_MOST_OF_ONE_TOKEN, _MOST_WITH_A_SEPARATOR = 0.2, 0.3


def signs_of_misreading(counts: Mapping[str, int], first_lines: Sequence[str] = ()) -> Iterator[str]:
    """`counts` has the commonest token first."""
    for opening, closing in "[]", "()", "{}":
        lists = sum(line.startswith(opening) and line.rstrip().endswith(closing) for line in first_lines)
        if 2 * lists > len(first_lines):
            separators = f"{opening}{closing}," + "'" * ("'" in first_lines[0])
            yield f'the lines look like printed lists; to drop their punctuation, give --separator "{separators}"'
            return
    total = sum(counts.values())
    for separator in ",;|":
        share = sum(count for token, count in counts.items() if token.endswith(separator)) / total
        if share > _MOST_WITH_A_SEPARATOR:
            yield f"{share:.0%} of the tokens end in '{separator}'; if it separates them, add --separator '{separator}'"
    share = sum(count for token, count in counts.items() if token[0] == token[-1] == '"') / total
    if share > _MOST_WITH_A_SEPARATOR:
        yield f"""{share:.0%} of the tokens are in quotes; to drop these, add " to --separator, as in ',"'"""
    commonest, count = next(iter(counts.items()))
    if count / total > _MOST_OF_ONE_TOKEN:
        yield (
            f"{quoted(commonest)} is {count / total:.0%} of all tokens; if this is a table, add --text-column, "
            "and if --tokenize has cut ids apart, use --separator in its place"
        )


def signs_in_a_log(changes: Mapping[str, int], counts: Mapping[str, int]) -> Iterator[str]:
    if (
        JOINED in changes
        and 2 * sum(count == 1 and "_" in token for token, count in counts.items()) > changes[JOINED]
    ):
        yield "each row became one item, but few come twice; if the rows are sentences, add --separator ' '"
    if "files joined" in changes and any(change.startswith(GROUPED) for change in changes):
        yield "each file's rows are grouped by themselves; if a session goes on in another file, join the files first"
    for column in (
        change.removeprefix(OUT_OF_ORDER) for change in changes if change.startswith(OUT_OF_ORDER)
    ):
        yield f"the rows of some sessions are not in order of time; to sort them, add --order-by {shlex.quote(column)}"
