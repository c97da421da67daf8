"""Hashes of the code that a step can reach, blind to comments, messages and formatting."""

import ast
import contextlib
import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from virtual_contrast.files import file_hash, write_json
from virtual_contrast.hashing import text_hash
from virtual_contrast.study.paths import USER_CACHE

SOURCE = Path(__file__).parents[2]
# Once installed, it lies there among other packages, whose versions must rerun nothing.
PACKAGE = "virtual_contrast"

# These cannot change a result: settings reach a step as values, which are compared themselves.
_NEUTRAL = {
    "virtual_contrast.cli.jobs",
    "virtual_contrast.errors",
    "virtual_contrast.files",
    "virtual_contrast.progress",
    "virtual_contrast.study.fields",
    "virtual_contrast.study.network_settings",
    "virtual_contrast.study.settings",
}

# A top-level name of a file, or None for all of it.
Reference = tuple[Path, str | None]


@dataclass(frozen=True)
class _Statement:
    code: str
    defines: tuple[str, ...]
    uses: frozenset[Reference]


def library_hash() -> str:
    """Of every byte of the library's source."""
    return text_hash(*map(file_hash, sorted(SOURCE.glob(f"{PACKAGE}/**/*.py"))))


def cached_code_hashes(files: Sequence[Path]) -> list[list[str]]:
    """`code_hashes` of each, kept for as long as no source changes: parsing takes a second."""
    cache = USER_CACHE / "code" / f"{library_hash()[:24]}.json"
    known = json.loads(cache.read_bytes()) if cache.exists() else {}
    keys = [text_hash(file.parent.name, file.name, file_hash(file)) for file in files]
    if new := {key: file for key, file in zip(keys, files, strict=True) if key not in known}:
        known |= {key: code_hashes(file) for key, file in new.items()}
        # A cluster's nodes may see the home folder read-only.
        with contextlib.suppress(OSError):
            write_json(cache, known)
    return [known[key] for key in keys]


def code_hashes(script: Path) -> list[str]:
    """`<file>@<hash>` for the script, and for what it uses of each module, however indirectly.

    So a change to one function spares the steps that use only its neighbours.
    """
    reached: dict[Path, set[_Statement]] = defaultdict(set)
    waiting: list[Reference] = [(script, None)]
    while waiting:
        file, name = waiting.pop()
        by_name = _statements(file)
        # What defines no name, such as a call, runs on import and may affect any.
        for key in by_name if name is None else ("", name):
            for statement in set(by_name.get(key, [])) - reached[file]:
                reached[file].add(statement)
                waiting += statement.uses
    return sorted(_hash(file, statements) for file, statements in reached.items())


def _hash(file: Path, reached: set[_Statement]) -> str:
    in_order = (each for _, group in sorted(_statements(file).items()) for each in group)
    digest = text_hash(*(statement.code for statement in in_order if statement in reached))
    return f"{file.parent.name}/{file.name}@{digest[:12]}"


@functools.cache
def _statements(file: Path) -> dict[str, list[_Statement]]:
    """A file's top-level statements, under each name that they define."""
    by_name = defaultdict(list)
    for node in _one_import_each(ast.parse(file.read_bytes()).body):
        if not _is_prose(node):
            statement = _Statement(_bare(node), _defined(node), frozenset(_used(file, node)))
            for name in statement.defines or ("",):
                by_name[name].append(statement)
    return dict(by_name)


def _one_import_each(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        else:
            yield node


def _defined(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return (name,)
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return (name,)
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return tuple(alias.asname or alias.name.partition(".")[0] for alias in aliases)
    return ()


def _used(file: Path, statement: ast.AST) -> Iterator[Reference]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(name):
                yield file, name
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield from _ours(alias.name, None)
            case ast.ImportFrom(module=str(module), names=aliases):
                for alias in aliases:
                    yield from _ours(module, alias.name)
                    yield from _ours(f"{module}.{alias.name}", None)


def _ours(module: str, name: str | None) -> Iterator[Reference]:
    file = SOURCE / f"{module.replace('.', '/')}.py"
    if module.startswith(PACKAGE) and module not in _NEUTRAL and file.is_file():
        yield file, name


def _is_prose(node: object) -> bool:
    match node:
        case ast.Expr(ast.Constant()) | ast.Expr(ast.Call(ast.Attribute(ast.Name("log")))):
            return True
    return False


def _bare(node: object) -> str:
    """Unlike `ast.dump` and `ast.unparse`, this is the same in every version of Python."""
    if isinstance(node, list):
        return f"[{','.join(_bare(item) for item in node if not _is_prose(item))}]"
    if isinstance(node, ast.Raise):
        return "Raise"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
    return f"{type(node).__name__}({','.join(f'{name}={_bare(value)}' for name, value in fields)})"
