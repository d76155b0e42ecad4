"""Copies of the source files without their comments, which is what Snakemake watches."""

import ast
import os
from functools import cache
from pathlib import Path

#: It lies among Snakemake's own records, and so is deleted with them.
COPIES = Path(".snakemake/code")
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


@cache
def bare(source: bytes) -> str:
    """The code alone: no comment, docstring or layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node) is not None:
            node.body[0] = ast.Pass()
    return ast.unparse(tree)


def watched(file: Path, root: Path) -> str:
    """The path of its bare copy, which is written only when the code has changed."""
    copy, code = COPIES / file.relative_to(root), bare(file.read_bytes())
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(code, encoding="utf-8")
        # As old as its source, so that losing the copies reruns nothing.
        os.utime(copy, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
    elif copy.read_text(encoding="utf-8") != code:
        copy.write_text(code, encoding="utf-8")
    return copy.as_posix()
