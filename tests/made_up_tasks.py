"""Tasks on which it is known which method should win."""

import random


def write_lines(path, lines):
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return path


def write_synonyms(folder, shuffled=False):
    """Write a corpus and two labelled files. The test's words occur only in the corpus, beside the training's."""
    draw = random.Random(0)
    moods = {mood: [f"w{draw.getrandbits(30):x}" for _ in range(60)] for mood in ("good", "bad")}
    write_lines(
        folder / "corpus.txt", (draw.choices(moods[draw.choice(list(moods))], k=12) for _ in range(3_000))
    )
    for name, part in ("train", slice(30)), ("mood", slice(30, 60)):
        labels = draw.choices(list(moods), k=300)
        texts = [" ".join(draw.choices(moods[label][part], k=3)) for label in labels]
        if shuffled:
            draw.shuffle(labels)
        (folder / f"{name}.tsv").write_text("".join(map("{}\t{}\n".format, texts, labels)))
    return {"fname": folder / "corpus.txt", "classify_split": [folder / "train.tsv", folder / "mood.tsv"]}


def shelves(baskets, count=15, size=20, seed=0, largest=8):
    """Return baskets whose items come from one shelf. Neighbours on a shelf are bought together most often."""
    draw = random.Random(seed)
    made = []
    for _ in range(baskets):
        shelf, place = draw.randrange(count), draw.randrange(size)
        places = {(place + round(draw.gauss(0, 2.5))) % size for _ in range(draw.randint(2, largest))}
        made.append([f"i{shelf * size + one}" for one in sorted(places)])
    return made


def sparse_baskets(baskets=9_000, count=250, size=12):
    """Return baskets of three items of one shelf, so few that most pairs of a shelf are never bought together."""
    draw = random.Random(0)
    return [
        [f"i{shelf * size + one}" for one in draw.sample(range(size), 3)]
        for shelf in draw.choices(range(count), k=baskets)
    ]
