"""The error that users can put right themselves."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. Shown as it is, one problem a line, without a traceback."""


class Problems:
    """Collects problems, so that users see all of them in one go."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, line: str) -> None:
        self.lines.append(line)

    @contextmanager
    def about(self, subject: str) -> Iterator[None]:
        """Note an `InputError` under the name of its subject, and carry on."""
        try:
            yield
        except InputError as error:
            self.lines += [f"{subject}: {line}" for line in str(error).splitlines()]

    def raise_any(self) -> None:
        if self.lines:
            raise InputError("\n".join(self.lines))
