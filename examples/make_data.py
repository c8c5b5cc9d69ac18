"""Write the made-up files that the manual's examples use: python examples/make_data.py"""

import csv
import random

COLOURS = ["red", "blue", "green", "white", "black", "pink", "grey", "yellow", "brown", "striped"]
SHELVES = [
    ["mug", "teapot", "saucer", "jug"],
    ["towel", "soap dish", "bath mat", "robe"],
    ["spade", "flowerpot", "watering can", "trowel"],
    ["pen", "notebook", "ruler", "folder"],
    ["candle", "lantern", "vase", "frame"],
    ["scarf", "hat", "gloves", "socks"],
    ["tent", "flask", "rucksack", "torch"],
    ["pan", "apron", "whisk", "bowl"],
]
draw = random.Random(1)


def write(name, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def orders():
    """Yield the lines of a month's orders. People mostly buy things from one shelf, and in one colour."""
    yield "order", "date", "item", "name"
    for order in range(30_000):
        shelf = draw.randrange(len(SHELVES))
        liked = int(draw.triangular(0, len(COLOURS), 0))
        for _ in range(draw.randint(2, 6)):
            shelf = shelf if draw.random() < 0.8 else draw.randrange(len(SHELVES))
            colour = liked if draw.random() < 0.6 else draw.randrange(len(COLOURS))
            thing = draw.randrange(4)
            item = f"SKU-{40 * shelf + 10 * thing + colour}"
            yield (
                order,
                f"2026-03-{1 + order // 1_000:02}",
                item,
                f"{COLOURS[colour]} {SHELVES[shelf][thing]}",
            )


def clicks():
    yield "session", "item", "time"
    for session in range(10_000):
        item = draw.randrange(1_000)
        for time in range(draw.randrange(2, 12)):
            item = (item + draw.randrange(1, 20)) % 1_000
            yield session, f"SKU-{item}", time


def friends():
    """Yield a graph in which nine edges in ten stay within a community of 50."""
    yield "source", "target"
    for node in list(range(2_000)) * 3:
        yield node, node // 50 * 50 + draw.randrange(50) if draw.random() < 0.9 else draw.randrange(2_000)


write("orders.csv", orders())
write("clicks.csv", clicks())
write("friends.csv", friends())
write("community.csv", [("id", "label"), *((node, node // 50) for node in range(2_000))])
