"""Train with gensim."""

import os

import numpy as np
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence

from .protocol import FINAL_ALPHA_SHARE, OUTPUT_MATRIX_VARIABLE, argument_parser, show_progress, start_phase


class EpochProgress(CallbackAny2Vec):  # type: ignore[misc]
    epochs_done = 0

    def on_epoch_end(self, model: Word2Vec) -> None:
        self.epochs_done += 1
        show_progress(self.epochs_done / model.epochs)


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--feed", choices=["file", "iterator"], default="file")
    job = parser.parse_args()
    corpus = (
        {"corpus_file": job.corpus} if job.feed == "file" else {"corpus_iterable": LineSentence(job.corpus)}
    )
    model = Word2Vec(
        vector_size=job.size,
        window=job.window,
        min_count=job.min_count,
        sg=job.sg,
        hs=int(job.negative == 0),
        negative=job.negative,
        ns_exponent=job.ns_exponent,
        sample=job.sample,
        alpha=job.alpha,
        min_alpha=job.alpha * FINAL_ALPHA_SHARE,
        workers=job.workers,
        seed=job.seed,
    )
    start_phase("vocabulary")
    model.build_vocab(**corpus)
    start_phase("training")
    model.train(
        **corpus,
        total_words=model.corpus_total_words,
        epochs=job.epochs,
        callbacks=[EpochProgress()],
    )
    start_phase("saving")
    model.wv.save_word2vec_format(job.output)
    if job.negative and (path := os.environ.get(OUTPUT_MATRIX_VARIABLE)):
        # gensim has sorted its rows by count, and the stable sort of its saving keeps them so.
        np.save(path, model.syn1neg)


if __name__ == "__main__":
    main()
