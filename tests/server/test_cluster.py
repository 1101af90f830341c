"""Searches on Dask workers, each a real process on loopback, over TLS as the manual sets it up."""

import asyncio
import json
import signal
import socket
import ssl
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import dask.config
import pytest

from keysieve import _tls_errors, cluster
from keysieve.archive.store import open_store
from keysieve.cluster import ClusterStore, placement
from keysieve.errors import KeysieveError
from server.harness import (
    Server,
    certificate,
    error_of,
    eventually,
    file_of,
    in_process,
    post_search,
)
from support import keysieve, refusal
from support.formats import RELEASED_QUERY, mixed_store, released_hits

WORKERS = ("one", "two", "three")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def tls_settings(folder):
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for options in (
        "-subj /CN=cluster -keyout ca.key -out ca.pem",
        "-subj /CN=node -keyout node.key -out node.pem -CA ca.pem -CAkey ca.key"
        " -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {options}".split(), cwd=folder, check=True, capture_output=True)
    ca, cert, key = (str(folder / name) for name in ("ca.pem", "node.pem", "node.key"))
    roles = {role: {"cert": cert, "key": key} for role in ("scheduler", "worker", "client")}
    return {"distributed": {"comm": {"require-encryption": True, "tls": {"ca-file": ca, **roles}}}}


@pytest.fixture
def nodes(tmp_path, monkeypatch):
    """The scheduler's address, and the workers' processes by name."""
    settings = tls_settings(tmp_path)
    (tmp_path / "dask.yaml").write_text(json.dumps(settings))
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "dask.yaml"))
    contact, processes = tmp_path / "scheduler.json", {}

    def start(name, *arguments):
        with (tmp_path / f"{name}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--protocol", "tls"]
            processes[name] = subprocess.Popen(command, stderr=log, cwd=tmp_path)

    try:
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", contact)
        eventually(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for name in WORKERS:
            start(
                name,
                "worker",
                address,
                "--name",
                name,
                "--nthreads",
                "1",
                "--no-nanny",
                "--local-directory",
                tmp_path,
            )
        with dask.config.set(
            {
                "distributed.comm": dask.config.merge(
                    dask.config.get("distributed.comm"), settings["distributed"]["comm"]
                )
            }
        ):
            yield address, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def tasks_by_worker(store):
    """What the scheduler has given each worker and not yet got back."""

    def ask(dask_scheduler):
        return {w.name: len(w.processing) for w in dask_scheduler.workers.values()}

    return store._client.run_on_scheduler(ask)


def test_a_cluster_gives_the_folders_answer(nodes, corpus, tmp_path, monkeypatch):
    address, processes = nodes
    path = tmp_path / "store"
    folder, ids = open_store(path, create=True), []
    while len(ids) < 8 or len(placement(ids, WORKERS)) < len(WORKERS):
        ids.append(folder.add([corpus.segment(f"red apple\ngreen plum {len(ids)}")]).id)
    files = [corpus.query("red", "plum NOT 3"), corpus.query("absent")]

    (query := tmp_path / "query").write_bytes(files[0])
    spread = keysieve("search", path, query, "--scheduler", address, "--stats")
    assert spread.stdout == keysieve("search", path, query).stdout
    assert json.loads(spread.stderr.splitlines()[-1])["tests"] == 3 * 6 * len(ids)
    with Server(path, "--scheduler", address) as server:
        assert server.client.search(files).answers == folder.search(files).answers
        assert "give --scheduler to `serve`" in refusal(
            "search", server.url, query, "--scheduler", address
        )

    ids.append(folder.add([corpus.segment("red fig")]).id)
    file_of(path, ids[-1]).write_bytes(b"damaged")
    expected = folder.search(files).answers
    assert expected[0].damaged
    with ClusterStore(path, address) as store, ThreadPoolExecutor() as pool:
        eventually(lambda: len(tasks_by_worker(store)) == len(WORKERS))
        for name in WORKERS:  # each is asked for its own segments, and no other is
            processes[name].send_signal(signal.SIGSTOP)
            search = pool.submit(store.search, files, segments=placement(ids, WORKERS)[name])
            eventually(lambda name=name: +Counter(tasks_by_worker(store)) == {name: 1})
            processes[name].send_signal(signal.SIGCONT)
            search.result()

        with ClusterStore(mixed_store(tmp_path / "mixed"), address) as mixed:
            assert mixed.search([RELEASED_QUERY.read_bytes()]).answers[0].hits == released_hits()

        store._client.close()  # as Dask does when its scheduler has been away
        assert store.search(files).answers == expected

        processes["two"].send_signal(signal.SIGSTOP)  # so that it dies with its share unfinished
        search = pool.submit(store.search, files)
        eventually(lambda: tasks_by_worker(store)["two"] == 1)
        processes["two"].kill()
        assert search.result().answers == expected
        assert store.search(files).answers == expected

        with (
            ClusterStore(path, address, worker_device="abacus") as wrong,
            pytest.raises(KeysieveError, match=r"worker \w+: device abacus"),
        ):
            wrong.search(files)
        eventually(lambda: tasks_by_worker(store) == {"one": 0, "three": 0})
        monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 0)
        for name in ("one", "three"):
            processes[name].send_signal(signal.SIGSTOP)
        search = pool.submit(store.search, files)
        eventually(lambda: any(tasks_by_worker(store).values()))
        for name in ("one", "three"):
            processes[name].kill()
        with pytest.raises(KeysieveError, match="no worker"):
            search.result()

        async def served():
            async with in_process(store, tmp_path / "another-server") as client:
                return await post_search(client, files[0])

        assert error_of(asyncio.run(served())) == (503, "unavailable")


def test_a_broken_tls_connection_leaves_the_others_alone(tmp_path):
    cert, key = certificate(tmp_path)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(cert, key)
    calling = ssl.create_default_context(cafile=cert)

    def connected():
        near, far = socket.socketpair()
        with ThreadPoolExecutor() as pool:
            caller = pool.submit(calling.wrap_socket, far, server_hostname="127.0.0.1")
            return serving.wrap_socket(near, server_side=True), caller.result()

    (broken, gone), (sound, peer) = connected(), connected()
    _tls_errors.isolate()
    with broken, sound, peer:
        gone.close()
        with pytest.raises((BrokenPipeError, ssl.SSLError)):
            broken.send(b"x")
        sound.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            sound.recv(1)


def test_segments_are_spread_evenly_and_stay_put():
    segments = [f"{i:032x}" for i in range(6000)]
    before = placement(segments, WORKERS)
    assert sorted(s for share in before.values() for s in share) == segments
    assert all(1850 < len(share) < 2150 for share in before.values())
    assert placement(segments, WORKERS[::-1]) == before
    fewer, more = placement(segments, WORKERS[:2]), placement(segments, (*WORKERS, "four"))
    for name in WORKERS[:2]:
        assert set(more[name]) < set(before[name]) < set(fewer[name])
