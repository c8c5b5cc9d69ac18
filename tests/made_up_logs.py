"""A log and a graph with a structure to learn."""

import random


def sessions(count=3_000, items=300):
    """An item is mostly followed by one of the next few."""
    draw, made = random.Random(0), []
    for _ in range(count):
        made.append([draw.randrange(items)])
        for _ in range(draw.randrange(12)):
            made[-1].append((made[-1][-1] + draw.randrange(4 if draw.random() < 0.7 else items)) % items)
    return [[f"i{item}" for item in session] for session in made]


def communities(nodes=400, size=40):
    """Nine edges in ten stay within their community."""
    draw = random.Random(0)
    ends = (
        (node, node // size * size + draw.randrange(size) if draw.random() < 0.9 else draw.randrange(nodes))
        for node in list(range(nodes)) * 5
    )
    return sorted({(min(edge), max(edge)) for edge in ends if edge[0] != edge[1]})
