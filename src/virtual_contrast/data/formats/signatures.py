"""Telling DICOM files, which have any name, from others."""

from pathlib import Path

PREAMBLE = 128


def is_dicom(file: Path) -> bool:
    if file.name.startswith(".") or file.name.upper() == "DICOMDIR" or not file.is_file():
        return False
    with file.open("rb") as stream:
        signature = stream.read(PREAMBLE + 4)[PREAMBLE:]
    # By its name too, so that a broken slice is refused, and not passed over.
    return signature == b"DICM" or file.suffix.lower() in (".dcm", ".ima")


def dicom_files(folder: Path) -> list[Path]:
    return sorted(filter(is_dicom, folder.iterdir()))
