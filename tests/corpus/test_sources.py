import gzip
import hashlib
import socket
from collections import Counter

import pytest

from w2vbench.corpus import sources
from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.sources import built_in_corpus
from w2vbench.messages import InputError, silent

PACKED = gzip.compress(b" anarchism originated as a term")
CHECKSUM = f"sha256:{hashlib.sha256(PACKED).hexdigest()}"


def text_of(name):
    return built_in_corpus(name).fetch(silent).text.read_text("utf-8")


def test_wiki_sample_is_gensims_own_extraction():
    summary = prepare(built_in_corpus("wiki-sample").fetch(silent).text, "wiki", 0).summary
    assert (summary.changes["articles stripped of markup and lower-cased"], summary.tokens) == (106, 452_944)


def test_planted_has_any_size_and_follows_its_seed():
    assert len(text_of("planted:12345").split()) == 12_345
    assert text_of("planted:5k").startswith(text_of("planted:1k"))
    assert text_of("planted:1k:7") != text_of("planted:1k")


def test_planted_filler_follows_zipfs_law():
    counts = Counter(text_of("planted").split())
    decades = [sum(counts[f"filler{rank}"] for rank in range(low, 10 * low)) for low in (1, 10, 100, 1_000)]
    assert max(decades) / min(decades) < 1.1


@pytest.fixture(autouse=True)
def _served_files(tmp_path):
    (tmp_path / "good.gz").write_bytes(PACKED)
    (tmp_path / "tampered.gz").write_bytes(PACKED + b"!")


def test_text8_falls_back_to_a_mirror_shows_progress_and_is_kept(server, monkeypatch):
    mirrors = {f"{server}/{name}": CHECKSUM for name in ("gone.gz", "tampered.gz", "good.gz")}
    monkeypatch.setattr(sources, "TEXT8_MIRRORS", mirrors)
    shown = []
    files = built_in_corpus("text8").fetch(shown.append)
    assert prepare(files.text, "text8", 0).path.read_text() == "anarchism originated as a term\n"
    assert f"downloading {server}/good.gz: 0 of 0 MB" in shown
    monkeypatch.setattr(sources, "TEXT8_MIRRORS", {})
    assert built_in_corpus("text8").fetch(silent) == files


def test_a_failed_download_gives_each_reason_and_keeps_nothing(server, monkeypatch, tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        urls = [
            f"{server}/gone.gz",
            f"{server}/tampered.gz",
            f"http://127.0.0.1:{not_listening.getsockname()[1]}",
        ]
        monkeypatch.setattr(sources, "TEXT8_MIRRORS", dict.fromkeys(urls, CHECKSUM))
        with pytest.raises(InputError, match=r"status 404.*wrong checksum.*no connection.*--fname"):
            built_in_corpus("text8").fetch(silent)
    assert not (tmp_path / "cache/sources/text8").exists()
