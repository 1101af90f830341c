"""Options and output that several commands share."""

import functools
import os
import time
from collections.abc import Callable
from typing import Any

import click

from keysieve._native import lib
from keysieve._sets import DEFAULT_SET_NAME, SET_NAMES
from keysieve.device import NAMES, Device
from keysieve.errors import _spelled_out

Callback = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
output_option = click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    type=click.Path(allow_dash=True),
    help="Where to write; - is standard output.",
)
peks_set_option = click.option(
    "--set",
    "set_name",
    type=click.Choice(list(SET_NAMES.values())),
    default=DEFAULT_SET_NAME,
    show_default=True,
    help="The NTRU-PEKS parameter set.",
)


def _check_name(context: click.Context, parameter: click.Parameter, name: str) -> str:
    if os.path.basename(name) in ("", ".", ".."):  # the key would be hidden, as .key
        raise click.BadParameter(f"{name!r} lacks a file name, as in keys/me", context, parameter)
    return name


name_argument = click.argument("name", type=click.Path(), callback=_check_name)


def warn(message: str) -> None:
    click.echo(f"keysieve: warning: {_spelled_out(message)}", err=True)


def warn_if_paper_set(set_name: str) -> None:
    if set_name.startswith("paper"):
        warn(
            f"{set_name} is for reproducing the paper; it is weaker than claimed and slow to search"
        )


class DeviceName(click.Choice[str]):
    """Also cards by name, such as pcie:0000:03:00.0, separated by commas."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        super().convert(value.split(",")[0].split(":")[0], param, ctx)
        return str(value)


def compute_options(command: Callback) -> Callback:
    """Adds --device, --threads and --stats, and passes `device`, opened, and `stats`.

    `stats` is a dict for the command to add to. With --stats it becomes the last line of standard
    error, with the device's name and, unless the command gave them, the seconds it took.
    """

    @click.option(
        "--device",
        "device_name",
        type=DeviceName(NAMES),
        default="auto",
        show_default=True,
        help="Where to compute; also cards from `device list`, separated by commas. "
        "A named device never falls back; auto never picks sim.",
    )
    @click.option(
        "--threads",
        type=click.IntRange(1, lib.KS_MAX_THREADS),
        metavar="N",
        help="CPU threads.  [default: one for each processor]",
    )
    @click.option("--stats", "show", is_flag=True, help="End standard error with a line of JSON.")
    @functools.wraps(command)
    def wrapper(
        *arguments: Any, device_name: str, threads: int | None, show: bool, **rest: Any
    ) -> None:
        # With a cluster, the device is the workers' to open.
        with Device("cpu" if rest.get("scheduler") else device_name, threads or 0) as device:
            stats: dict[str, object] = {"device": device.name}
            started = time.perf_counter()
            stop = None
            try:
                command(*arguments, device=device, stats=stats, **rest)
            except (click.exceptions.Exit, SystemExit) as early:
                stop = early
            if show:
                import json

                if stats.get("lanes") and stats["device"] == "cpu":
                    stats["device"] = device.card_kind
                stats.setdefault("seconds", time.perf_counter() - started)
                click.echo(json.dumps(stats), err=True)
            if stop:
                raise stop

    return wrapper
