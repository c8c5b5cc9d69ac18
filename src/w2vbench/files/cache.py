"""The cache of things that are slow to make: prepared corpora, downloads and builds."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from w2vbench.files.writing import scratch_path, writing_to
from w2vbench.messages import InputError, Progress

CACHE_ADVICE = "set W2VBENCH_CACHE to a folder on a disk with more room"
_DOWNLOAD_TIMEOUT_S = 30
_COPIES_ON_DISK = 2  # the normalised text, and its training part


def cache_root() -> Path:
    return Path(os.environ.get("W2VBENCH_CACHE") or user_cache_path("w2vbench")).absolute()


def require_disk_space(name: str, written: int, share_read: float) -> None:
    """Refuse a corpus that will not fit. The estimate is from the part read so far, so that this happens early."""
    require_free_bytes(name, _COPIES_ON_DISK * written / (share_read or 1), written)


def require_free_bytes(name: str, needed: float, written: int = 0) -> None:
    if needed > (free := shutil.disk_usage(cache_root()).free + written):
        raise InputError(
            f"{name} needs about {needed / 1e9:,.2f} GB of disk to be prepared, and {free / 1e9:,.2f} GB are "
            f"free; {CACHE_ADVICE}, or use a part of the corpus"
        )


def cached_folder(key: str, build: Callable[[Path], object], progress: Progress) -> Path:
    """Return the folder for `key`, which `build` fills on first use. It appears whole or not at all."""
    folder = cache_root() / key
    if not folder.is_dir():
        with _locked(key, progress):
            if not folder.is_dir():
                with scratch_path(folder.parent, f"{folder.name}.", ".partial") as partial:
                    partial.mkdir()
                    build(partial)
                    partial.rename(folder)
    return folder


def cached_in_place(
    key: str, build: Callable[[Path], object], progress: Progress, state: Callable[[Path], str] = str
) -> Path:
    """Return the folder for `key`, which `build` creates in place, since it may record its own path.

    It is made again unless its `state` is still what it was after the build.
    """
    folder = cache_root() / key
    marker = cache_root() / f"{key}.built"
    with _locked(key, progress):
        if not (marker.exists() and folder.is_dir() and marker.read_bytes() == os.fsencode(state(folder))):
            marker.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            marker.write_bytes(os.fsencode(state(folder)))
    return folder


@contextmanager
def _locked(key: str, progress: Progress) -> Iterator[None]:
    folder = cache_root() / key
    with writing_to(folder.parent, "set W2VBENCH_CACHE to another folder"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _acquire(FileLock(f"{folder}.lock"), lambda: progress(f"waiting for another run to make {key}")):
            yield


def _acquire(lock: BaseFileLock, on_wait: Callable[[], None]) -> AbstractContextManager[object]:
    while True:
        try:
            return lock.acquire(timeout=1)
        except Timeout:
            on_wait()


def download(target: Path, checksum_by_url: Mapping[str, str], flag: str, progress: Progress) -> None:
    """Fetch `target` from the first address that answers with the right bytes."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    reasons = []
    for url, checksum in checksum_by_url.items():
        progress(f"downloading {url}")
        downloader = pooch.HTTPDownloader(
            progressbar=_ProgressBar(url, progress), timeout=_DOWNLOAD_TIMEOUT_S
        )
        try:
            pooch.retrieve(url, checksum, fname=target.name, path=target.parent, downloader=downloader)
        except requests.HTTPError as error:
            reasons.append(f"{url}: status {error.response.status_code}")
        except requests.RequestException:
            reasons.append(f"{url}: no connection")
        except ValueError:
            reasons.append(f"{url}: wrong checksum")
        else:
            return
    raise InputError(
        f"cannot download {target.name} ({'; '.join(reasons)}); fetch it another way and pass it with {flag}"
    )


class _ProgressBar:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, url: str, progress: Progress) -> None:
        self.total = self._received = 0
        self._url = url
        self._progress = progress

    def update(self, size: int) -> None:
        self._received += size
        self._progress(f"downloading {self._url}: {self._received / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        pass
