"""keysieve kem"""

import hashlib
from pathlib import Path

import click

from _keysieve.spec import rlizard as spec
from _keysieve.spec.files import HEADER, Kind
from keysieve._files import STANDARD_OUTPUT, Header, write_key_pair, write_output
from keysieve._native import lib
from keysieve.cli.options import compute_options, name_argument, output_option, warn
from keysieve.device import Device
from keysieve.errors import FormatError
from keysieve.rlizard import DEFAULT_SET, SETS, PublicKey, SecretKey, sizes

LONGEST_FILE = 1 << 16
CHECKSUM_BYTES = 16


def _checksum(secret_key: bytes) -> bytes:
    return hashlib.shake_256(spec.DOMAIN_CHECKSUM.encode() + secret_key).digest(CHECKSUM_BYTES)


def _header(kind: Kind, key: PublicKey) -> Header:
    set_id = SETS.index(key.set_name) + 1
    tag = spec.DOMAIN_PREFIX.encode() + bytes([spec.Domain.PUBLIC_KEY, set_id])
    return Header(kind, set_id, hashlib.shake_256(tag + bytes(key)).digest(lib.KS_KEY_ID_BYTES), 1)


def _read(path: str, kind: Kind) -> tuple[Header, str, bytes]:
    """The header, the set's name and the one item, whose length is right."""
    with Path(path).open("rb") as file:
        data = file.read(LONGEST_FILE)
    header = Header.parse(data, path, kind)
    if not 1 <= header.set_id <= len(SETS):
        raise FormatError(f"{path}: unknown RLizard set {header.set_id}")
    if header.items != 1:
        raise FormatError(f"{path}: damaged header: it counts {header.items} items, not 1")
    set_name = SETS[header.set_id - 1]
    size = sizes(set_name)
    needed = (
        HEADER.size
        + {
            Kind.KEM_PUBLIC_KEY: size.public_key,
            Kind.KEM_SECRET_KEY: size.secret_key + CHECKSUM_BYTES,
            Kind.KEM_CIPHERTEXT: size.ciphertext,
        }[kind]
    )
    if len(data) != needed:
        fault = "truncated" if len(data) < needed else "too long"
        raise FormatError(f"{path}: {fault}: for {set_name} it should have {needed} bytes")
    return header, set_name, data[HEADER.size :]


def _read_public_key(path: str) -> PublicKey:
    header, set_name, data = _read(path, Kind.KEM_PUBLIC_KEY)
    key = PublicKey(set_name, data)
    if header != _header(Kind.KEM_PUBLIC_KEY, key):
        raise FormatError(f"{path}: damaged: the key does not match its id")
    return key


def _read_secret_key(path: str) -> SecretKey:
    header, set_name, item = _read(path, Kind.KEM_SECRET_KEY)
    data, checksum = item[:-CHECKSUM_BYTES], item[-CHECKSUM_BYTES:]
    if checksum != _checksum(header.pack() + data):
        raise FormatError(f"{path}: damaged: the checksum does not match")
    return SecretKey(set_name, data)


def check_file(path: str, kind: Kind) -> None:
    """Raise unless it is sound, as far as that can be told without another file."""
    if kind == Kind.KEM_PUBLIC_KEY:
        _read_public_key(path)
    elif kind == Kind.KEM_SECRET_KEY:
        _read_secret_key(path)
    else:
        _read(path, kind)


@click.group()
def command() -> None:
    """Share a secret with the RLizard key encapsulation mechanism."""


@command.command()
@click.option(
    "--set",
    "set_name",
    type=click.Choice(SETS),
    default=DEFAULT_SET,
    show_default=True,
    help="The RLizard parameter set.",
)
@name_argument
@compute_options
def keygen(set_name: str, name: str, device: Device, stats: dict[str, object]) -> None:
    """Write NAME.pub, and NAME.key with mode 0600. Never overwrites. The CPU does the work."""
    key = SecretKey.generate(set_name)
    public = _header(Kind.KEM_PUBLIC_KEY, key.public_key).pack() + bytes(key.public_key)
    secret = _header(Kind.KEM_SECRET_KEY, key.public_key).pack() + bytes(key)
    write_key_pair(name, public, secret + _checksum(secret))
    stats.update(device="cpu", set=set_name)
    if set_name == "rlizard-512":
        warn("rlizard-512 is a reconstruction of the paper's lost set; its security is unmeasured")


@command.command()
@click.argument("key_path", metavar="NAME.pub")
@output_option
@compute_options
def encaps(key_path: str, output: str, device: Device, stats: dict[str, object]) -> None:
    """Print a fresh secret in hex, and write its ciphertext."""
    if output in STANDARD_OUTPUT:
        raise click.BadParameter("standard output is for the secret", param_hint="-o")
    key = _read_public_key(key_path)
    ciphertext, secret = key.encapsulate(device=device)
    write_output(output, _header(Kind.KEM_CIPHERTEXT, key).pack() + ciphertext)
    stats["set"] = key.set_name
    click.echo(secret.hex())


@command.command()
@click.argument("key_path", metavar="NAME.key")
@click.argument("path", metavar="FILE")
@click.option(
    "--key-on-device",
    is_flag=True,
    help="Allow the secret key onto a card. Without this, the CPU does the work.",
)
@compute_options
def decaps(
    key_path: str, path: str, key_on_device: bool, device: Device, stats: dict[str, object]
) -> None:
    """Print the secret in FILE in hex.

    An altered ciphertext gives an unrelated secret and no error: an error would help an attacker.
    """
    key = _read_secret_key(key_path)
    header, set_name, ciphertext = _read(path, Kind.KEM_CIPHERTEXT)
    if set_name != key.set_name:
        raise FormatError(f"{path}: made for {set_name}, but {key_path} is {key.set_name}")
    if header != _header(Kind.KEM_CIPHERTEXT, key.public_key):
        raise FormatError(f"{path}: made for a different key than {key_path}")
    if device.name != "cpu" and not key_on_device:
        warn(f"using the CPU: only --key-on-device lets the secret key onto {device.name}")
        stats["device"] = "cpu"
    stats["set"] = set_name
    click.echo(key.decapsulate(ciphertext, device=device, key_on_device=key_on_device).hex())
