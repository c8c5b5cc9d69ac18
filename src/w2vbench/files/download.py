"""Checked downloads, with mirrors."""

from collections.abc import Mapping
from pathlib import Path

from w2vbench.errors import InputError
from w2vbench.progress import Progress

_TIMEOUT_S = 30


def download(target: Path, checksum_by_url: Mapping[str, str], flag: str, progress: Progress) -> None:
    """Fetch `target` from the first address that answers with the right bytes."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    reasons = []
    for url, checksum in checksum_by_url.items():
        progress(f"downloading {url}")
        downloader = pooch.HTTPDownloader(progressbar=_ProgressBar(url, progress), timeout=_TIMEOUT_S)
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
        self._url, self._progress = url, progress

    def update(self, size: int) -> None:
        self._received += size
        self._progress(f"downloading {self._url}: {self._received / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        pass
