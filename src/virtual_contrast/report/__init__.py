"""The HTML report and its figures."""

from pathlib import Path

ASSETS = Path(__file__).with_name("assets")
