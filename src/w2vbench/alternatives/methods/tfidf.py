"""Give each text its TF-IDF vector. The words and their weights come from the training part of each set."""

from scipy.sparse import csr_array, save_npz
from sklearn.feature_extraction.text import TfidfVectorizer

from .protocol import SPARSE_TEXTS, argument_parser, asked, start_phase

_WORD_OR_MARK = r"\w+|[^\w\s]"


def main() -> None:
    argument_parser().parse_args()
    start_phase("training")
    for number, parts in enumerate(asked("texts") or []):
        vectoriser = TfidfVectorizer(token_pattern=_WORD_OR_MARK, sublinear_tf=True).fit(parts["training"])
        features = csr_array(vectoriser.transform([*parts["training"], *parts["test"]]))
        save_npz(SPARSE_TEXTS.format(number), features, compressed=False)


if __name__ == "__main__":
    main()
