"""How long work says what it is doing, without knowing who listens."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(status: str) -> None:
    """The listener of work that nobody watches."""
