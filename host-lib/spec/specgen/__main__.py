"""python -m specgen: see the README beside the definitions."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from . import c_view, docs_view, model, python_view, scala_view

HERE = Path(__file__).resolve().parent


def _views(specs: dict[str, model.Spec]) -> Iterator[tuple[str, str]]:
    for empty in ("__init__.py", "py.typed", "spec/__init__.py"):
        yield f"python/_keysieve/{empty}", ""
    yield "python/_keysieve/layout.py", (HERE / "layout.py").read_text(encoding="utf-8")
    yield "gen/scala/Field.scala", scala_view.FIELD_CLASS
    for name, spec in specs.items():
        yield f"gen/include/spec/{name}.h", c_view.internal(spec)
        if spec.public:
            yield f"gen/include/keysieve/spec/{name}.h", c_view.public(spec)
        yield f"python/_keysieve/spec/{name}.py", python_view.module(spec)
        yield f"gen/scala/{model.pascal_case(name)}.scala", scala_view.source(spec)


def _write_if_changed(path: Path, text: str) -> None:
    """An untouched file keeps its time stamp, so nothing is rebuilt for it."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="specgen")
    parser.add_argument("--build", type=Path, help="write the code views under this folder")
    parser.add_argument("--docs", type=Path, help="refresh the tables of the pages in this folder")
    parser.add_argument("--check", action="store_true", help="fail on a stale page instead")
    arguments = parser.parse_args()

    specs = {path.stem: model.load(path) for path in sorted(HERE.parent.glob("*.toml"))}
    if arguments.build:
        for name, text in _views(specs):
            _write_if_changed(arguments.build / name, text)
    for page in sorted(arguments.docs.rglob("*.md")) if arguments.docs else ():
        text = page.read_text(encoding="utf-8")
        fresh = docs_view.refreshed(text, specs)
        if arguments.check and fresh != text:
            sys.exit(f"{page}: a generated table is stale; run `make format`")
        _write_if_changed(page, fresh)


main()
