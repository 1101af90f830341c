"""Installing the Python package and the C library, and using them away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from support import BUILD, ROOT, keysieve

CLEAN = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "KEYSIEVE", "GIT_"))}
C_PROGRAM = """
#include <keysieve/peks.h>
#include <stdio.h>
int main(void) { return puts(ks_version()) < 0; }
"""
CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(keysieve 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user keysieve::keysieve)
"""


def run(*command, cwd, status=0, **env):
    result = subprocess.run(command, cwd=cwd, env=CLEAN | env, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def version():
    return keysieve("--version").stdout.split()[-1]


@pytest.fixture
def repository(tmp_path):
    """A repository of the sources alone, so that nothing built can stand in for a missing file."""
    copy = tmp_path / "source"
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "__pycache__", "tests")
    shutil.copytree(ROOT, copy, ignore=unwanted)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Sources", cwd=copy)
    return copy


def assert_works(environment, folder):
    command = environment / "bin/keysieve"
    run(command, "kem", "keygen", "kem", cwd=folder)
    secret = run(command, "kem", "encaps", "kem.pub", "-o", "ct", cwd=folder)
    assert run(command, "kem", "decaps", "kem.key", "ct", cwd=folder) == secret
    (folder / "log").write_text("red plum\ngreen apple\n")
    run(command, "keygen", "alice", cwd=folder)
    run(command, "ingest", "alice.pub", "store", "log", cwd=folder, XDG_STATE_HOME=folder)
    assert run(command, "grep", "alice.key", "store", "plum", cwd=folder) == "red plum\n"
    (folder / "feed").write_text("fig\napple\n")
    swept = run(command, "grep", "alice.key", "store", "-Hnf", "feed", cwd=folder)
    assert swept == "log:2:green apple\n"
    assert "rlizard-1" in run(command, "bench", "kem", "--calls", "1", cwd=folder)
    assert "serve" in run(command, "--help", cwd=folder)  # which imports every command
    where = run(environment / "bin/python", "-c", "import keysieve as k; print(k)", cwd=folder)
    assert str(environment) in where


def test_a_wheel_from_git(repository, tmp_path):
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
    # Unoptimised, and with relative paths so that ccache knows the files again in a new folder.
    quick = ("-Ccmake.build-type=None", "-Cbuild-dir=out")
    settings = {
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": tmp_path,
        "TMPDIR": tmp_path,
    }
    pip = (sys.executable, "-m", "pip")
    # An isolated build gets its requirements by a hook like this, so every step must keep it.
    (hook := tmp_path / "hook").mkdir()
    (hook / "sitecustomize.py").write_text(
        f"import sys\nwith open('{hook}/ran', 'a') as log: print(*sys.orig_argv, file=log)\n"
    )
    settings["PYTHONPATH"] = hook
    run(*pip, "wheel", *offline, *quick, f"git+file://{repository}", cwd=tmp_path, **settings)
    assert "-m specgen.binding" in (hook / "ran").read_text()
    shutil.rmtree(repository)
    (wheel,) = tmp_path.glob(f"keysieve-{version()}-py3-none-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "keysieve/py.typed" in names
    assert any(name.startswith("_keysieve/keysieve.libs/libsodium.so.") for name in names)

    environment = tmp_path / "venv"
    venv.create(environment, system_site_packages=True, symlinks=True)
    python = environment / "bin/python"
    run(python, "-m", "pip", "install", *offline, "--no-compile", wheel, cwd=tmp_path)
    assert_works(environment, tmp_path)

    (tmp_path / "user.py").write_text(
        "from keysieve.query import Query\nn: int = Query('a').text\n"
    )
    mypy = (sys.executable, "-m", "mypy", "--python-executable", python, "user.py")
    report = run(*mypy, cwd=tmp_path, status=1)
    assert 'has type "str"' in report
    assert "Found 1 error" in report


@pytest.mark.soak
@pytest.mark.parametrize("route", ["folder", "git", "sdist"])
def test_pip_install_with_real_dependencies(repository, tmp_path, route):
    """Needs a package index."""
    source = f"git+file://{repository}" if route == "git" else repository
    if route == "sdist":
        run(sys.executable, "-m", "build", "--sdist", "-o", tmp_path, cwd=repository)
        (source,) = tmp_path.glob("*.tar.gz")
    extras = "[server,dask]" if route == "folder" else ""
    venv.create(tmp_path / "venv", with_pip=True, symlinks=True)
    run(tmp_path / "venv/bin/pip", "install", f"{source}{extras}", cwd=tmp_path)
    shutil.rmtree(repository)
    assert_works(tmp_path / "venv", tmp_path)
    if extras:
        imports = "import keysieve.server.run, keysieve.cluster"
        run(tmp_path / "venv/bin/python", "-c", imports, cwd=tmp_path)


def test_the_c_library(tmp_path):
    # -o: the library is built, and must not be rebuilt under the other tests.
    run("make", "-o", "host", "install", f"DESTDIR={tmp_path}", "PREFIX=/opt", cwd=ROOT)
    prefix = tmp_path / "opt"
    (library,) = prefix.glob("lib*/libkeysieve.so")
    dynamic = run("readelf", "-d", library, cwd=tmp_path)
    assert "soname: [libkeysieve.so.0]" in dynamic
    assert "path: [$ORIGIN/keysieve.libs]" in dynamic
    assert str(BUILD) not in (library.parent / "cmake/keysieve/keysieveConfig.cmake").read_text()

    headers = sorted(path.name for path in (prefix / "include/keysieve").glob("*.h"))
    includes = "".join(f"#include <keysieve/{name}>\n" for name in headers)
    (tmp_path / "user.c").write_text(includes + C_PROGRAM)
    search = {"PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "keysieve", cwd=tmp_path, **search).split()
    run("gcc", "-std=c11", "user.c", *flags, f"-Wl,-rpath,{library.parent}", cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path).strip() == version()

    (tmp_path / "CMakeLists.txt").write_text(CMAKE_PROJECT)
    run("cmake", "-GNinja", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "out", cwd=tmp_path)
    assert run("out/user", cwd=tmp_path).strip() == version()


def test_no_library_is_loaded_from_the_current_folder(tmp_path):
    dynamic = run("readelf", "-d", BUILD / "python/_keysieve/libkeysieve.so", cwd=tmp_path)
    (search_path,) = re.findall(r"path: \[(.*)\]", dynamic)
    assert all(folder.startswith(("/", "$ORIGIN")) for folder in search_path.split(":"))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("compl", "completion"), ("kem enc", "encaps"), ("kem encaps --device pc", "pcie")],
)
def test_completion_in_bash(tmp_path, typed, offered):
    script = f"""
        eval "$(keysieve completion bash)"
        COMP_WORDS=(keysieve {typed}) COMP_CWORD={len(typed.split())}
        _keysieve_completion keysieve && echo "${{COMPREPLY[*]}}"
    """
    path = f"{BUILD / 'bin'}:{CLEAN['PATH']}"
    assert run("bash", "-c", script, cwd=tmp_path, PATH=path).strip() == offered


@pytest.mark.parametrize(("shell", "hook"), [("zsh", "#compdef keysieve"), ("fish", "complete ")])
def test_other_shells_get_a_script(shell, hook):
    assert hook in keysieve("completion", shell).stdout
