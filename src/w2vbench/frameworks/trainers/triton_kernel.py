"""word2vec as one Triton kernel.

A lane does what one thread of the C tool does: it walks its own part of the text, and updates the shared matrices after
every pair. There are no mini-batches, no shared negatives and no fixed window. On a GPU each program is one lane.
Triton's interpreter runs programs in turn, so there one program takes all the lanes, in step, as the first axis.
"""

import triton
import triton.language as tl


@triton.jit
def draw_below(limit: tl.tensor, key: tl.tensor) -> tl.tensor:
    """Return a random number that depends only on the key, so that a lane needs no generator of its own."""
    mixed = key * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 32)) * 0x5851F42D4C957F2D
    return (mixed >> 33).to(tl.int32) % limit


@triton.jit
def predict(
    hidden: tl.tensor, word: tl.tensor, is_active: tl.tensor, key: tl.tensor, rate: tl.tensor,
    outputs: tl.tensor, targets: tl.tensor, signs: tl.tensor, count: tl.tensor, negative: tl.tensor,
    SIZE: tl.constexpr, WIDTH: tl.constexpr, TREE: tl.constexpr, TARGETS: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Update the output rows that predict `word` from `hidden`, and return the correction for `hidden`.

    With the tree, `targets` and `signs` have `count` columns for each word. Otherwise there are `count` noise words.
    """
    columns = tl.arange(0, WIDTH)[None, None, :]
    correction = tl.zeros(hidden.shape, tl.float32)
    word, is_active = word[:, None], is_active[:, None]
    total = count if TREE else negative + 1
    for first in range(0, total, TARGETS):
        slots = first + tl.arange(0, TARGETS)[None, :]
        is_used = is_active & (slots < total)
        if TREE:
            places = word.to(tl.int64) * count + slots
            rows = tl.load(targets + places, is_used, 0)
            sign = tl.load(signs + places, is_used, 0).to(tl.float32)
        else:
            rows = tl.where(
                slots == 0, word, tl.load(targets + draw_below(count, key[:, None] + slots.to(tl.uint64)))
            )
            sign = tl.where(slots == 0, 1.0, tl.where(rows == word, 0.0, -1.0))
        cells = outputs + rows.to(tl.int64)[:, :, None] * SIZE + columns
        is_inside = (is_used & (sign != 0))[:, :, None] & (columns < SIZE)
        vectors = tl.load(cells, is_inside, 0.0, cache_modifier=".cg")  # the L1 cache would keep stale rows
        logits = tl.sum(vectors * hidden[:, None, :], 2)
        errors = rate * sign / (1 + tl.exp(sign * logits))
        if TREE:
            errors = tl.where(tl.abs(logits) < 6, errors, 0.0)  # as in the C tool
        correction += tl.sum(errors[:, :, None] * vectors, 1)
        # Plain stores would lose updates, with a thousand lanes on one row.
        tl.atomic_add(cells, errors[:, :, None] * hidden[:, None, :], is_inside, sem="relaxed")
    return correction


@triton.jit
def neighbour(
    inputs: tl.tensor, words: tl.tensor, lines: tl.tensor, length: tl.tensor,
    at: tl.tensor, line: tl.tensor, reach: tl.tensor, offset: tl.tensor,
    SIZE: tl.constexpr, WIDTH: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """Return the cells of the word at this offset, and whether it is in the window."""
    other = at + offset
    is_near = (offset != 0) & (tl.abs(offset) <= reach) & (other >= 0) & (other < length)
    rows = tl.load(words + other, is_near, 0).to(tl.int64)
    cells = inputs + rows[:, None] * SIZE + tl.arange(0, WIDTH)[None, :]
    return cells, is_near & (tl.load(lines + other, is_near, -1) == line)


@triton.jit(do_not_specialize=["length", "each", "count", "negative", "window", "seed"])
def train_passage(
    words: tl.tensor, lines: tl.tensor, length: tl.tensor, each: tl.tensor,
    inputs: tl.tensor, outputs: tl.tensor, targets: tl.tensor, signs: tl.tensor, count: tl.tensor,
    negative: tl.tensor, window: tl.tensor, seed: tl.uint64, first_rate: tl.tensor, last_rate: tl.tensor,
    SG: tl.constexpr, TREE: tl.constexpr, SIZE: tl.constexpr,
    WIDTH: tl.constexpr, TARGETS: tl.constexpr, LANES: tl.constexpr,
) -> None:  # fmt: skip
    """Train each lane on `each` words. Positions count within the passage, so a corpus may be of any length."""
    is_inside = tl.arange(0, WIDTH)[None, :] < SIZE
    starts = (tl.program_id(0) * LANES + tl.arange(0, LANES)) * each
    for step in range(each):
        at = starts + step
        rate = first_rate + (last_rate - first_rate) * tl.cast(step, tl.float32) / each
        word, line = tl.load(words + at, at < length, 0), tl.load(lines + at, at < length, -2)
        key = tl.cast(seed, tl.uint64) + (at.to(tl.uint64) << 32)
        reach = 1 + draw_below(window, key)
        widest = tl.max(reach)
        total, found = tl.zeros([LANES, WIDTH], tl.float32), tl.zeros([LANES], tl.float32)
        for offset in range(-widest, widest + 1):
            cells, is_near = neighbour(inputs, words, lines, length, at, line, reach, offset, SIZE, WIDTH)
            if tl.max(is_near.to(tl.int32)) > 0:
                hidden = tl.load(cells, is_near[:, None] & is_inside, 0.0, cache_modifier=".cg")
                if SG:
                    own_key = key + tl.cast((offset + window + 1) * (negative + 1), tl.uint64)
                    change = predict(
                        hidden, word, is_near, own_key, rate,
                        outputs, targets, signs, count, negative, SIZE, WIDTH, TREE, TARGETS,
                    )  # fmt: skip
                    tl.atomic_add(cells, change, is_near[:, None] & is_inside, sem="relaxed")
                else:
                    total, found = total + hidden, found + is_near.to(tl.float32)
        if not SG:
            mean = total / tl.maximum(found, 1.0)[:, None]
            change = predict(
                mean, word, found > 0, key, rate,
                outputs, targets, signs, count, negative, SIZE, WIDTH, TREE, TARGETS,
            )  # fmt: skip
            for offset in range(-widest, widest + 1):
                cells, is_near = neighbour(inputs, words, lines, length, at, line, reach, offset, SIZE, WIDTH)
                tl.atomic_add(cells, change, is_near[:, None] & is_inside, sem="relaxed")
