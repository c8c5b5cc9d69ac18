"""The child of `vectors:PATH`: read published vectors, and keep those of the words that are asked about."""

import sys
from pathlib import Path

from w2vbench.alternatives.methods.protocol import argument_parser, asked_words, write_vectors
from w2vbench.frameworks.contract import VECTORS_FILE
from w2vbench.messages import InputError, silent
from w2vbench.quality.published_vectors import read_published_vectors
from w2vbench.quality.vectors import Case
from w2vbench.tables.columns import some_of


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--vectors", type=Path, required=True)
    path = parser.parse_args().vectors
    if (of_an_export := path / VECTORS_FILE).is_file():
        path = of_an_export
    try:
        vectors = read_published_vectors(path, None, None, (), print, silent)
    except InputError as error:
        sys.exit(str(error))
    words = asked_words("words")
    row_of = vectors.row_of(Case.EXACT_FIRST)
    if not (known := [word for word in words if row_of[word] >= 0]):
        sys.exit(
            f"{path.name} has words like {some_of(vectors.words[:4])}, and none like {some_of(words[:4])}"
        )
    write_vectors(known, vectors.matrix[[row_of[word] for word in known]])


if __name__ == "__main__":
    main()
