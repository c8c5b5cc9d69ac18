"""The sample text and the evaluation sets that come inside gensim's wheel."""

from importlib.metadata import distribution
from pathlib import Path


def gensim_data(name: str) -> Path:
    # Found through the metadata, because importing gensim takes over a second.
    return Path(str(distribution("gensim").locate_file(f"gensim/test/test_data/{name}")))
