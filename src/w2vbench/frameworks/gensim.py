"""gensim, through `corpus_file`: its fast path, on which threads do not queue for one Python reader."""

from w2vbench.frameworks.contract import installed_version
from w2vbench.frameworks.python_trainer import PythonTrainer


class Gensim(PythonTrainer):
    name = "gensim"
    module = "gensim_trainer"
    distribution = "gensim"
    ignores = frozenset({"batch_size"})  # its `batch_words` is a unit of queueing, not a mini-batch

    def version(self) -> str:
        return installed_version(["gensim"], "gensim", self.options.interpreter)
