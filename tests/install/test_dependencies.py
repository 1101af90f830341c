"""What pyproject.toml declares, against what the package needs."""

import ast
import os
import re
import subprocess
import sys
import tomllib

import pytest

from support import BUILD, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = [
    *PROJECT["dependencies"],
    *(each for extra in PROJECT["optional-dependencies"].values() for each in extra),
]
# Each is required, at a version that suits us, by the one that it maps to.
BROUGHT_BY = {"starlette": "fastapi", "anyio": "fastapi", "dask": "distributed"}
SUITES = [f"tests/server/test_{name}.py" for name in ("client", "store", "standing", "cluster")]
SUITES += ["tests/input", "tests/investigate"]
# Three need a newer Unicode database to compare with, and the last calls resource.prlimit.
NEED_NEWER = "is_split_as_defined or of_its_unicode_version or a_later_unicode or a_full_disk"
# What these offer depends on the C library that the interpreter was built on.
SYSTEM_MODULES = "errno", "fcntl", "mmap", "os", "resource", "select", "signal", "socket"
FETCH_PYTHON = """
import bootstrap, pathlib, sys
manifest = bootstrap.read_manifest()
pins = {"python": sys.argv[2], "pip": manifest["conda-forge"]["pip"]}
bootstrap.install_conda(pathlib.Path(sys.argv[1]), manifest["installer"], pins)
"""


def nodes():
    for path in (ROOT / "host-lib/python").rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text()))


def imported():
    for node in nodes():
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def system_names():
    for node in nodes():
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in SYSTEM_MODULES:
            yield ast.unparse(node)


def test_every_import_is_declared_with_a_least_version():
    outside = set(imported()) - sys.stdlib_module_names - {"keysieve", "_keysieve"}
    outside.discard("compression")  # in the standard library from Python 3.14
    declared = {re.match(r"([\w-]+)[.\w]*>=\d", each)[1].replace("-", "_") for each in DECLARED}
    assert {BROUGHT_BY.get(name, name) for name in outside} <= declared


@pytest.mark.soak
def test_the_least_versions_work(tmp_path):
    """Python's too. Needs the package indexes. The command's launcher is made again for them."""
    oldest = PROJECT["requires-python"].removeprefix(">=") + ".0"
    fetch = [sys.executable, "-c", FETCH_PYTHON, tmp_path / "least", oldest]
    subprocess.run(fetch, cwd=ROOT, check=True)
    python = tmp_path / "least/bin/python"
    uses = "\n".join([f"import {', '.join(SYSTEM_MODULES)}", *sorted(set(system_names()))])
    subprocess.run([python, "-c", uses], check=True)

    least = [each.replace(">=", "==", 1) for each in DECLARED]
    for_tests = ["pytest", "pytest-timeout", "hypothesis", "httpx", "cryptography-vectors"]
    subprocess.run([python, "-m", "pip", "install", "-q", *least, *for_tests], check=True)

    build = tmp_path / "build"
    (build / "bin").mkdir(parents=True)
    for name in ("gen", "python", "sim", "test"):
        (build / name).symlink_to(BUILD / name)
    launcher = (ROOT / "host-lib/python/launcher.in").read_text()
    command = build / "bin/keysieve"
    command.write_text(launcher.replace("@PYTHON@", str(python)).replace("@ROOT@", str(ROOT)))
    command.chmod(0o755)
    env = os.environ | {"KEYSIEVE_BUILD": str(build)}
    tests = [python, "-m", "pytest", "-q", "-k", f"not ({NEED_NEWER})", *SUITES]
    subprocess.run(tests, cwd=ROOT, env=env, check=True)
