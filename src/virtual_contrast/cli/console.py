"""How commands and the workflow speak to users."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from virtual_contrast.errors import InputError, Problem
from virtual_contrast.progress import log


@contextmanager
def talking_to_user(as_table: bool = False) -> Iterator[None]:
    """Show progress, and stop at bad input with its message in place of a traceback."""
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    except InputError as error:
        lines = _table(error.problems) if as_table else (f"Error: {p}" for p in error.problems)
        sys.exit("\n".join(lines))
    except OSError as error:
        sys.exit(f"Error: {error}")


def _table(problems: list[Problem]) -> list[str]:
    """Never wrapped, so that a path can be copied and a line searched for."""
    rows = [("Where", "Problem"), *((", ".join(each.subjects), each.text) for each in problems)]
    width = max(len(where) for where, _ in rows)
    lines = [f"{where:{width}}  {text}" for where, text in rows]
    return [*lines, f"{len(problems)} problem{'s' * (len(problems) > 1)}."]
