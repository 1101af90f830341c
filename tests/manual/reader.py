"""Follows a page as its reader would: one shell, one folder, the blocks in order."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time

from support import BUILD, ROOT

RUNNABLE = ("sh", "console", "python", "c")
_SERVER_ADDRESS = "127.0.0.1:8750"  # each reader's server takes a free port in its place
_START_SECONDS = 120


def agrees(shown, output):
    """A line of "..." stands for any lines, and "..." within a line for any part of it."""
    patterns = (
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(patterns), output) is not None


def _free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Reader(contextlib.AbstractContextManager):
    """The folder stands for a checkout with a copy of the sample log, and for the home folder."""

    def __init__(self, scratch):
        self.folder, self._outputs = scratch / "checkout", scratch / "outputs"
        self.folder.mkdir()
        self._outputs.mkdir()
        (self.folder / "build").symlink_to(BUILD)
        (self.folder / "host-lib").symlink_to(ROOT / "host-lib")
        shutil.copy(ROOT / "host-lib/examples/auth.log", self.folder)
        self._address = _free_address()
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "PYTEST"))}
        self._shell = subprocess.Popen(
            ["bash", "-o", "pipefail"],
            cwd=self.folder,
            env=inherited | {"HOME": str(self.folder), "PATH": f"{BUILD}/bin:{os.environ['PATH']}"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        # The reader has built everything already, and other tests are using it: remake nothing.
        built = '-o all -o host -o spec -o "$BUILD/rtl/generator.args"'
        self.run(f"BUILD='{BUILD}'; make() {{ command make -s -C '{ROOT}' {built} \"$@\"; }}")

    def __exit__(self, *exception):
        os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.communicate()

    def run(self, command, shown=None):
        """A command that ends in & is waited for until it has printed what is shown."""
        assert "keysieve serve" not in command or _SERVER_ADDRESS in command, "give --listen"
        log = self._outputs / str(len(list(self._outputs.iterdir())))
        line = command.replace(_SERVER_ADDRESS, self._address)
        self._shell.stdin.write(f"{{ {line}\n}} < /dev/null > '{log}' 2>&1; echo $?\n")
        self._shell.stdin.flush()
        status = self._shell.stdout.readline().strip()

        def output():
            return log.read_text(errors="replace").replace(self._address, _SERVER_ADDRESS)

        assert status == "0", f"$ {command}\n{output()}exit status {status}"
        if shown is None:
            return
        in_background = re.search(r"&\s*(#.*)?$", command)
        deadline = time.monotonic() + (_START_SECONDS if in_background else 0)
        while not agrees(shown, output()):
            assert time.monotonic() < deadline, f"$ {command}\n{output()}The page shows:\n{shown}"
            time.sleep(0.05)

    def follow(self, block):
        if block.not_run:
            return
        if block.file:
            (self.folder / block.file).write_text(block.text)
        elif block.language in ("sh", "console"):
            for command, shown in block.commands():
                self.run(command, shown)
        elif block.language == "python":
            script = self.folder / f"line_{block.line}.py"
            script.write_text(block.text.replace(_SERVER_ADDRESS, self._address))
            self.run(f"'{sys.executable}' {script.name}")
        elif block.language == "c":
            source = self.folder / f"line_{block.line}.c"
            source.write_text(block.text)
            includes = "-Ihost-lib/include -Ibuild/gen/include"
            self.run(f"gcc -Wall -Werror -fsyntax-only {includes} {source.name}")
