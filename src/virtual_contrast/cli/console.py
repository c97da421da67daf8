"""How commands and the workflow speak to users."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from virtual_contrast.errors import InputError
from virtual_contrast.progress import log


@contextmanager
def talking_to_user() -> Iterator[None]:
    """Show progress, and stop at bad input with its message in place of a traceback."""
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    except InputError as error:
        sys.exit("\n".join(f"Error: {line}" for line in str(error).splitlines()))
    except OSError as error:
        sys.exit(f"Error: {error}")
