"""Recommend the most popular items, whatever is asked."""

from collections import Counter

import numpy as np

from .protocol import argument_parser, asked, write_lists


def main() -> None:
    job = argument_parser().parse_args()
    with job.corpus.open(encoding="utf-8", newline="\n") as text:
        counts = Counter(word for line in text for word in line.split())
    popular = dict(counts.most_common(job.top_k + 1))
    words = list(dict.fromkeys([*popular, *(asked("queries") or counts)]))
    times = np.array(list(popular.values()))
    ids = np.arange(len(popular))
    others = ((query, ids[ids != query][: job.top_k]) for query in range(len(words)))
    write_lists(words, ((query, best, times[best]) for query, best in others))


if __name__ == "__main__":
    main()
