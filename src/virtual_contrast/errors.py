"""The error that users can put right themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Problem(NamedTuple):
    # From the widest to the narrowest, such as a study and a case.
    subjects: tuple[str, ...]
    text: str

    def __str__(self) -> str:
        return ": ".join([*self.subjects, self.text])


class InputError(Exception):
    """Bad input. Shown as it is, one problem a line, without a traceback."""

    def __init__(self, given: str | list[Problem]) -> None:
        lines = (
            [Problem((), line) for line in given.splitlines()] if isinstance(given, str) else given
        )
        self.problems = lines
        super().__init__("\n".join(map(str, lines)))


class Problems(list[Problem]):
    """Collects problems, so that users see all of them in one go."""

    def add(self, line: str) -> None:
        self.append(Problem((), line))

    @contextmanager
    def about(self, *subjects: str) -> Iterator[None]:
        """Note an `InputError` under the name of its subject, and carry on."""
        try:
            yield
        except InputError as error:
            self.extend(Problem(subjects + own, text) for own, text in error.problems)

    def raise_any(self) -> None:
        if self:
            raise InputError(list(self))
