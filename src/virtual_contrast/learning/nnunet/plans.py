"""Reading nnU-Net's plans, which name classes that nnU-Net would import and call."""

import json
import re
from pathlib import Path
from typing import Any

from virtual_contrast.errors import InputError

_NETWORK = re.compile(r"dynamic_network_architectures\.architectures\.\w+\.[A-Z]\w+")
_LAYER = re.compile(r"torch\.nn(\.modules\.\w+)?\.[A-Z]\w+")


def read_plans(path: Path) -> dict[str, Any]:
    plans: dict[str, Any] = json.loads(path.read_bytes())
    for configuration in plans["configurations"].values():
        if architecture := configuration.get("architecture"):
            arguments = architecture.get("arch_kwargs", {})
            layers = [arguments.get(key) for key in architecture.get("_kw_requires_import", ())]
            named = [(_NETWORK, architecture.get("network_class_name"))]
            for known, name in named + [(_LAYER, layer) for layer in layers]:
                if name is not None and not known.fullmatch(str(name)):
                    raise InputError(f"{path} names {name}, which is no known network or layer")
    return plans
