"""Contrast-enhanced MRI from scans without gadolinium, with flags for what may be missed."""

__version__ = "0.1.0"
