from pathlib import Path

from virtual_contrast.breast.challenge.entry import main

main(Path(__file__).parent)
