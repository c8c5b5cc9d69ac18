"""Train with fastText, through its C++ binding: the Python wrapper passes no seed, and would load NumPy."""

from pathlib import Path

import fasttext_pybind as fasttext

from .protocol import argument_parser, save_vectors, start_phase


def main() -> None:
    job = argument_parser().parse_args()
    settings = {
        "input": job.corpus,
        "model": fasttext.model_name.skipgram if job.sg else fasttext.model_name.cbow,
        "loss": fasttext.loss_name.ns if job.negative else fasttext.loss_name.hs,
        "neg": job.negative,
        "epoch": job.epochs,
        "dim": job.size,
        "ws": job.window,
        "minCount": job.min_count,
        "t": job.sample or 1,  # 0 would discard every word
        "lr": job.alpha,
        "thread": job.workers,
        "seed": job.seed,
        **dict.fromkeys(["minn", "maxn", "bucket"], 0),  # no subwords
    }
    arguments, model = fasttext.args(), fasttext.fasttext()
    for name, value in settings.items():
        setattr(arguments, name, value)
    start_phase("vocabulary")  # its own output says when training starts
    fasttext.train(model, arguments)
    start_phase("saving")
    words, _ = model.getVocab("strict")
    numbers = memoryview(model.getInputMatrix()).cast("B").cast("f")
    save_vectors(
        [word.encode() for word in words],
        (numbers[start : start + job.size].tolist() for start in range(0, len(numbers), job.size)),
        job.size,
        Path(job.output),
    )


if __name__ == "__main__":
    main()
