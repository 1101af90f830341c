"""The keysieve command. Exit status is 0, or 1 when a search finds nothing, or 2 on an error."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

import click

from keysieve._native import lib, text
from keysieve.cli.discovery import ModuleGroup
from keysieve.errors import KeysieveError, _spelled_out

__all__ = ["main"]


@click.group(
    cls=ModuleGroup,
    package="keysieve.cli.commands",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(text(lib.ks_version()), prog_name="keysieve")
def root() -> None:
    """Post-quantum search over encrypted logs and mail.

    Exit status is 0, or 1 when a search finds nothing, or 2 on an error.
    """


def _fail(message: str) -> NoReturn:
    click.echo(f"keysieve: {_spelled_out(message)}", err=True)
    sys.exit(2)


def _shown(error: click.ClickException) -> str:
    error.show(shown := io.StringIO())
    return shown.getvalue()


def _die_of(number: signal.Signals) -> None:
    """As other commands do, so that a shell sees why."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def _run() -> None:
    """Click's own main() would turn a closed pipe or Ctrl-C into status 1, "nothing found"."""
    if "_KEYSIEVE_COMPLETE" in os.environ:
        root.main(prog_name="keysieve")
    try:
        with root.make_context("keysieve", sys.argv[1:]) as context:
            root.invoke(context)
    finally:
        sys.stdout.flush()


def _reopen_closed_streams() -> None:
    """A daemon may start without them. A key or a segment must never get their descriptors."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="replace"))  # noqa: SIM115


def main() -> None:
    _reopen_closed_streams()
    gc.freeze()  # the modules loaded so far need no collecting, now or at exit
    try:
        _run()
    except click.exceptions.Exit as stop:
        sys.exit(stop.exit_code)
    except click.ClickException as error:
        click.echo("\n".join(map(_spelled_out, _shown(error).split("\n"))), err=True, nl=False)
        sys.exit(2)
    except (KeyboardInterrupt, click.Abort):
        _die_of(signal.SIGINT)
    except BrokenPipeError:
        _die_of(signal.SIGPIPE)
    except KeysieveError as error:
        _fail(str(error))
    except OSError as error:
        sys.stdout = None  # if it is what failed, exiting must not flush it again
        reason = error.strerror or str(error)
        _fail(f"{error.filename}: {reason}" if error.filename else reason)
    except MemoryError:
        _fail("out of memory")
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
