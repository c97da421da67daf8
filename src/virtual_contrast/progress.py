"""Progress as whole lines, which read well in a log and beside other jobs' output."""

import logging
import time
from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("virtual_contrast")

QUIET_SECONDS = 20


def progress(items: Collection[Item], label: str) -> Iterator[Item]:
    """Yield the items, reporting less often the longer the work takes."""
    start = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if done < len(items) and now - reported > max(QUIET_SECONDS, (now - start) / 10):
            left = timedelta(seconds=round((now - start) / done * (len(items) - done)))
            log.info("%s: %d of %d, %s left", label, done, len(items), left)
            reported = now
