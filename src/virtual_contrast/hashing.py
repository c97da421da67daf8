"""Hashes and seeds that are the same on every machine and in every version of NumPy."""

import hashlib


def text_hash(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


def seed_from(*parts: object) -> int:
    """A 32-bit number that depends on the parts alone."""
    return int(text_hash(*parts)[:8], 16)
