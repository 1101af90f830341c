"""keysieve device"""

import json
import os

import click

from keysieve import cards, peks, rlizard
from keysieve._native import lib, text
from keysieve.cli.options import DeviceName, json_option
from keysieve.device import NAMES, Device
from keysieve.errors import KeysieveError, LibraryError

device_option = click.option(
    "--device",
    "name",
    default="auto",
    show_default=True,
    type=DeviceName(NAMES),
    help="Also a name from `device list`.",
)


@click.group()
def command() -> None:
    """Find, describe and test cards."""


def _simulator() -> cards.Card:
    try:
        Device("sim").close()
    except LibraryError:
        return cards.Card(
            "sim", "Verilator", False, "run `make` in a checkout, and use its command"
        )
    return cards.Card("sim", "Verilator", True, "")


@command.command("list")
@json_option
def list_devices(as_json: bool) -> None:
    """List the devices on this machine, and what any of them lacks."""
    cpu = cards.Card("cpu", text(lib.ks_cpu_kernels()), True, "")
    found = [cpu, _simulator(), *cards.find()]
    if as_json:
        click.echo(json.dumps([vars(card) for card in found]))
        return
    width = max(len(card.name) for card in found)
    for card in found:
        click.echo(
            f"{card.name:{width}}  {card.board:10} {'ready' if card.ready else card.problem}"
        )


@command.command()
@device_option
@json_option
def info(name: str, as_json: bool) -> None:
    """Print a device's identity, capacities and counters."""
    with Device(name) as device:
        facts: dict[str, object] = {
            "device": device.name,
            "cpu_kernels": text(lib.ks_cpu_kernels()),
            "cpu_threads": device.threads,
        }
        if device.name != "cpu":
            facts.update(vars(device.describe()))
    if as_json:
        click.echo(json.dumps(facts))
        return
    for key, value in facts.items():
        if isinstance(value, dict):
            value = [f"{count} ({set_name})" for set_name, count in value.items()]
        shown = ", ".join(value) or "none" if isinstance(value, list) else value
        click.echo(f"{key.replace('_', ' '):18}{shown}")


def _search_works(device: Device, set_name: str) -> bool:
    key, words = peks.SecretKey.generate(set_name), [os.urandom(8) for _ in range(4)]
    ciphertexts = key.public_key.encrypt(words[:3], device=device)
    matches = peks.search(key.trapdoors(words[1:]), ciphertexts, device=device)
    return [match[:2] for match in matches] == [(1, 0), (2, 1)]


def _kem_works(device: Device) -> bool:
    key = rlizard.SecretKey.generate()
    ciphertext, secret = key.public_key.encapsulate(device=device)
    on_device = key.decapsulate(ciphertext, device=device, key_on_device=True)
    return on_device == key.decapsulate(ciphertext) == secret


@command.command()
@device_option
def selftest(name: str) -> None:
    """Run a card's known-answer tests, then both schemes with throwaway keys."""

    def report(what: str, passed: bool) -> None:
        if not passed:
            raise KeysieveError(f"device {name}: failed: {what}")
        click.echo(f"passed: {what}")

    with Device(name) as device:
        sets = ["peks-2048", "peks-1024"]
        if device.name != "cpu":
            card = device.self_test()
            report(
                ", ".join(card.failed_engines) or "the link and every engine",
                not card.failed_engines,
            )
            sets = list(card.trapdoors)
        for set_name in sets:
            report(f"encryption and search at {set_name}", _search_works(device, set_name))
        report("RLizard encapsulation and decapsulation", _kem_works(device))
