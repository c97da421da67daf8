"""A hash of the code that a step runs, blind to comments, docstrings and formatting."""

import ast
import functools
from pathlib import Path

from virtual_contrast.hashing import text_hash

SOURCE = Path(__file__).parents[2]

# These cannot change a result: settings reach a step as values, which are compared themselves.
_NEUTRAL = {
    "virtual_contrast",
    "virtual_contrast.cli.jobs",
    "virtual_contrast.errors",
    "virtual_contrast.files",
    "virtual_contrast.progress",
    "virtual_contrast.study.settings",
}


def code_hash(script: Path) -> str:
    """Covers the script, and every module of ours that it imports, however indirectly."""
    reached, waiting = set(), [script]
    while waiting:
        if (file := waiting.pop()) not in reached:
            reached.add(file)
            waiting += _read(file)[1]
    return text_hash(*sorted(_read(file)[0] for file in reached))[:16]


@functools.cache
def _read(file: Path) -> tuple[str, list[Path]]:
    """A file's bare code, and the files of ours that it imports."""
    tree = ast.parse(file.read_bytes())
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    files = [SOURCE / f"{name.replace('.', '/')}.py" for name in modules if name not in _NEUTRAL]
    return ast.unparse(tree), [file for file in files if file.is_file()]
