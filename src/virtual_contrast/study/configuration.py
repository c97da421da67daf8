"""From a study file to checked settings."""

import difflib
import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from virtual_contrast.data.cases import SPLITS
from virtual_contrast.errors import InputError, Problems
from virtual_contrast.study.card import Card, models_folder
from virtual_contrast.study.methods import BUILT_IN, OWN_METHODS, chosen_methods
from virtual_contrast.study.settings import BrainStudy, BreastStudy, Scale, StudySettings

_INSTALLED = Path(__file__).parents[1] / "workflow"
# The folder of the Snakefile: within the package once that is installed, and else the checkout.
WORKFLOW = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3]
DEFAULT_SCALE = "paper"
ORGANS: dict[str, type[StudySettings]] = {"brain": BrainStudy, "breast": BreastStudy}

_NAME = re.compile(r"\w[\w.-]*")
_NAME_RULE = "its name may hold only letters, digits, dots, - and _"


def read_yaml(path: Path) -> Any:
    """Unlike Snakemake's reader, this refuses a key given twice."""
    try:
        return YAML(typ="safe").load(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def studies_in(config: object) -> dict[str, object]:
    """Each study's settings, as its file gives them."""
    problems = Problems()
    config = config if isinstance(config, Mapping) else {}
    for key in config.keys() - {"studies"}:
        problems.add(f"unknown setting `{key}`; a study file holds only `studies`")
    if not config.get("studies") or not isinstance(config["studies"], Mapping):
        problems.add("a study file needs `studies`, with each study's settings under its name")
    problems.raise_any()
    return {str(name): given for name, given in config["studies"].items()}


def parse_studies(
    config: object, find_models: Callable[[Path], Path] = models_folder
) -> dict[str, StudySettings]:
    """The studies of a file, each on top of its scale's values."""
    problems, studies = Problems(), {}
    for name, given in studies_in(config).items():
        with problems.about(f"study {name}"):
            if not _NAME.fullmatch(name):
                raise InputError(_NAME_RULE)
            if isinstance(given, Mapping) and isinstance(given.get("weights"), str):
                given = _with_models(given, find_models(Path(given["weights"]).expanduser()))
            studies[name] = parse_study(given)
    problems.raise_any()
    return studies


def _with_models(given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The models settle how they are used, and offer the methods."""
    card = Card.read(folder / "card.json")
    merged = _merge({**card.settings(), "methods": card.methods}, given)
    for key, value in _merge(merged, card.settings()).items():
        if merged[key] != value:
            raise InputError(f"`{key}` must be as its `weights` have it: {card.settings()[key]}")
    return merged | {"weights": folder}


def parse_study(given: object) -> StudySettings:
    if not isinstance(given, Mapping):
        raise InputError("it needs settings, such as `organ` and `data`")
    organ = given.get("organ")
    if not isinstance(organ, str) or organ not in ORGANS:
        raise InputError(f"`organ` is {organ!r}; give {' or '.join(ORGANS)}")
    values = {"scale": DEFAULT_SCALE}
    for scale in get_args(Scale):
        if scale in (DEFAULT_SCALE, given.get("scale")):
            listed = _read_scale(scale)
            shared = {key: value for key, value in listed.items() if key not in ORGANS}
            values = _merge(_merge(values, shared), listed[organ])
    try:
        settings = ORGANS[organ].model_validate(_merge(values, given))
    except ValidationError as error:
        raise InputError("\n".join(_explain(e, ORGANS[organ]) for e in error.errors())) from None
    _check_names(settings)
    return settings


@functools.cache
def _read_scale(scale: str) -> Any:
    return read_yaml(WORKFLOW / "config" / "scales" / f"{scale}.yaml")


def _check_names(settings: StudySettings) -> None:
    problems = Problems()
    for key, taken in (("synthesisers", BUILT_IN), ("external", SPLITS)):
        for name in getattr(settings, key):
            if not _NAME.fullmatch(name):
                problems.add(f"`{key}.{name}`: {_NAME_RULE}")
            elif name in taken:
                problems.add(f"`{key}.{name}`: that name is taken; choose another")
    if settings.trained_on and not settings.weights:
        problems.add("`trained_on` is about `weights`, and there are none")
    own = chosen_methods(settings)
    if not own:
        problems.add("`methods` is empty, and there are no `synthesisers`")
    lists = {"methods": (settings.methods, [*OWN_METHODS[settings.organ], *settings.synthesisers])}
    lists |= {f"external.{n}.methods": (e.methods or (), own) for n, e in settings.external.items()}
    for key, (methods, known) in lists.items():
        for method in methods:
            if method not in known:
                problems.add(f"`{key}` has {method!r}, which is none of {', '.join(known)}")
    problems.raise_any()


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged


def _explain(error: ErrorDetails, section: Any) -> str:
    keys = [key for key in error["loc"] if isinstance(key, str)]
    setting = ".".join(keys)
    if error["type"] == "missing" and keys[-1] == "trained_on":
        return f"`{setting}` is missing: give the split file that it learned by, or none-of-these"
    if error["type"] == "missing":
        return f"`{setting}` is missing"
    if error["loc"][-1:] == ("[key]",):
        return f"`{keys[0]}` has the name {error['input']!r}, which is not text; put it in quotes"
    if error["type"] == "extra_forbidden":
        for key in keys[:-1]:
            named = get_args(section)
            section = named[1] if named else section.model_fields[key].annotation
        (nearest,) = difflib.get_close_matches(keys[-1], section.model_fields, n=1, cutoff=0)
        return f"unknown setting `{setting}`; the nearest known one is `{nearest}`"
    if not keys:
        return error["msg"].removeprefix("Value error, ")
    value = "" if isinstance(error["input"], Mapping) else f" is {error['input']!r}"
    return f"`{setting}`{value}: {error['msg'].removeprefix('Value error, ')}"
