"""Moving a case's image between the scan's resolution and the networks'."""

from virtual_contrast.data.images import Image
from virtual_contrast.data.store import Store


def at_scan_resolution(image: Image, store: Store, case: str) -> Image:
    return image.between(store.load(case, "brain"), store.load(case, "scan_brain"))


def at_network_resolution(image: Image, store: Store, case: str) -> Image:
    return image.between(store.load(case, "scan_brain"), store.load(case, "brain"))
