"""A synthetic corpus whose analogies and similarities are known.

Each line has one topic and one role. It mixes the key word of that topic and role with words of the topic,
words of the role and Zipf-distributed filler. So a key word's vector should be its topic's plus its role's,
which gives the analogies; and topics lie on a ring and borrow their neighbours' words, which gives graded
similarities.
"""

from collections.abc import Iterator
from itertools import permutations, product
from pathlib import Path

import numpy as np

from w2vbench.messages import Progress

SETS = ("planted_analogy", "planted_similarity")
TEXT, ANALOGIES, WORD_PAIRS = (f"{name}.txt" for name in ("planted", *SETS))

_TOPICS = 24
_ROLES = ("one", "två", "три", "四")  # several scripts, so that every training tests its encodings
_TOPIC_WORDS = 20
_ROLE_WORDS = 8
_FILLER_WORDS = 1_000_000
_SHARES = {"topic": 0.5, "role": 0.25, "filler": 0.25}
_TOPIC_DRIFT = 0.7
_LINE_TOKENS = 10
_BATCH_LINES = 10_000


def write_planted(folder: Path, tokens: int, seed: int, progress: Progress) -> None:
    random = np.random.RandomState(seed)  # unlike Generator's, its stream never changes with NumPy's version
    with (folder / TEXT).open("w", encoding="utf-8") as file:
        for done in range(0, tokens, _BATCH_LINES * _LINE_TOKENS):
            progress(f"generating planted: {done / tokens:.0%}")
            words = _draw_words(random)[: tokens - done]
            for start in range(0, len(words), _LINE_TOKENS):
                print(*words[start : start + _LINE_TOKENS], file=file)
    (folder / ANALOGIES).write_text("".join(_analogies()), "utf-8")
    (folder / WORD_PAIRS).write_text("".join(_word_pairs()), "utf-8")


def _key_word(topic: int, role: str) -> str:
    return f"key{topic % _TOPICS}{role}"


def _draw_words(random: np.random.RandomState) -> list[str]:
    count = _BATCH_LINES * _LINE_TOKENS
    topics = random.randint(_TOPICS, size=_BATCH_LINES).repeat(_LINE_TOKENS)
    roles = random.choice(_ROLES, size=_BATCH_LINES).repeat(_LINE_TOKENS)
    kinds = random.choice(list(_SHARES), size=count, p=list(_SHARES.values()))
    kinds[np.arange(0, count, _LINE_TOKENS) + random.randint(_LINE_TOKENS, size=_BATCH_LINES)] = "key"
    near_topics = (topics + random.normal(0, _TOPIC_DRIFT, count).round().astype(int)) % _TOPICS
    draws = random.random_sample(count)
    columns = (column.tolist() for column in (kinds, topics, near_topics, roles, draws))
    return [_word(*row) for row in zip(*columns, strict=True)]


def _word(kind: str, topic: int, near_topic: int, role: str, draw: float) -> str:
    # Raising a list's length to a uniform power picks rank r with a chance near 1/r: Zipf's law.
    match kind:
        case "key":
            return _key_word(topic, role)
        case "topic":
            return f"topic{near_topic}_{int((_TOPIC_WORDS + 1) ** draw)}"
        case "role":
            return f"{role}_{int((_ROLE_WORDS + 1) ** draw)}"
        case _:
            return f"filler{int(_FILLER_WORDS**draw)}"


def _analogies() -> Iterator[str]:
    for role, other_role in permutations(_ROLES, 2):
        yield f": {role}-{other_role}\n"
        for topic, distance in product(range(_TOPICS), (5, 11)):
            words = (_key_word(t, r) for t in (topic, topic + distance) for r in (role, other_role))
            yield " ".join(words) + "\n"


def _word_pairs() -> Iterator[str]:
    for topic, role, distance in product(range(_TOPICS), _ROLES, range(1, 5)):
        yield f"{_key_word(topic, role)}\t{_key_word(topic + distance, role)}\t{5 - distance}\n"
