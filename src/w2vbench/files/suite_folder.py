"""Where the benchmark suite is, with its named settings and thresholds."""

from pathlib import Path


def suite_folder() -> Path:
    """The checkout if we run from one, since an editable install's copy goes stale; else the wheel's."""
    package = Path(__file__).parent.parent
    checkout = package.parent.parent
    return checkout if (checkout / "benchmarks" / "settings.toml").is_file() else package / "_suite"
