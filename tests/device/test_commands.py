"""What a newcomer runs first: the demo, the device commands and the C example."""

import json
import subprocess
import sys

import pytest

from keysieve import peks
from support import BUILD, COMMAND, ROOT, keysieve, refusal
from support.searches import search_for


def demo(log="", word=""):
    command = [sys.executable, ROOT / "host-lib/examples/demo.py", COMMAND, log, word]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("word", "count"), [("Root", 2), ("absent", 0)])
def test_the_demo_on_any_log(word, count, tmp_path):
    (tmp_path / "my log").write_text("root logged in\nrooted\nno such user: ROOT\n")
    result = demo(tmp_path / "my log", word)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(f"  {count} records, from ") == 2
    assert "give the same answer" in result.stdout


def test_the_demo_names_a_missing_log(tmp_path):
    result = demo(tmp_path / "absent.log")
    assert result.returncode == 2
    assert "absent.log: No such file" in result.stderr


def test_list():
    rows = json.loads(keysieve("device", "list", "--json").stdout)
    assert [(row["name"], row["ready"]) for row in rows[:2]] == [("cpu", True), ("sim", True)]
    assert "run `make`" in keysieve("device", "list", env={"KEYSIEVE_SIM_DIR": "/"}).stdout


def test_info():
    info = json.loads(keysieve("device", "info", "--device", "sim", "--json").stdout)
    assert (info["lanes"], info["ternary_lanes"], info["failed_engines"]) == (128, 256, [])
    assert info["trapdoors"] == {"peks-1024": 128, "peks-2048": 64}
    assert "cpu kernels" in keysieve("device", "info", "--device", "cpu").stdout


def test_selftest_of_the_cpu():
    assert keysieve("device", "selftest", "--device", "cpu").stdout.count("passed: ") == 4


def test_selftest_reports_each_stage_and_the_rate():
    report = json.loads(
        keysieve("device", "selftest", "--device", "sim", "--seconds", 0, "--json").stdout
    )
    assert report["passed"]
    names = [stage["name"].split(",")[0] for stage in report["stages"]]
    assert names[:2] == ["registers and identity", "echo of 100"]
    assert {"each sieve engine", "each bundle engine"} < set(names)
    rate = report["stages"][-1]["facts"]
    assert (rate["unit"], rate["projected"]) == ("tests a cycle", 2)
    assert 1.9 < rate["simulated"] < 2


def test_selftest_still_reports_when_it_fails():
    result = keysieve("device", "selftest", "--device", "sim:absent", "--json", status=2)
    (stage,) = json.loads(result.stdout)["stages"]
    assert stage["name"] == "registers and identity"
    assert "not built" in stage["problem"]


def test_a_named_device_never_falls_back():
    assert "not built" in refusal("device", "selftest", "--device", "sim:absent")


def test_a_self_test_leaves_searches_working(sim):
    batches = search_for("peks-1024", 2, [1])
    for _ in range(2):
        assert peks.search(*batches, device=sim) == peks.search(*batches)
        assert sim.self_test().failed_engines == []


def test_bench():
    scans, batches = json.loads(keysieve("bench", "device", "--ciphertexts", 2, "--json").stdout)[
        "tables"
    ]
    assert "simulated" in scans["title"]
    assert all(row["cycles_per_item"] > 1000 for row in batches["rows"])


def test_the_c_example(tmp_path):
    includes = [f"-I{ROOT}/host-lib/include", f"-I{BUILD}/gen/include"]
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lkeysieve"]
    source, program = ROOT / "host-lib/examples/accelerate.c", tmp_path / "accelerate"
    subprocess.run(
        ["gcc", "-Wall", "-Werror", source, *includes, *library, "-o", program], check=True
    )
    for name, lanes in (("cpu", 0), ("sim", 128)):
        output = subprocess.check_output([program, name], text=True)
        assert output == f"match: bob\n{name}: 3 tests on {lanes} lanes\n"
