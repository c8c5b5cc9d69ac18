"""gensim, fed in either of its two ways."""

from w2vbench.frameworks.contract import Command, Job
from w2vbench.frameworks.python_trainer import PythonTrainer


class Gensim(PythonTrainer):
    """Through `corpus_file`: its fast path, on which threads do not queue for one Python reader."""

    name = "gensim"
    module = "gensim_trainer"
    distribution = "gensim"
    ignores = frozenset({"batch_size"})  # its `batch_words` is a unit of queueing, not a mini-batch


class GensimIter(Gensim):
    """From a Python iterator, as most tutorials do it."""

    name = "gensim-iter"
    runs_by_default = False

    def command(self, job: Job) -> Command:
        return self.trainer(job.arguments | {"feed": "iterator"})
