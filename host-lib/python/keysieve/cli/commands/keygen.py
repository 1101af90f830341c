"""keysieve keygen"""

import click

from keysieve._files import refuse_existing
from keysieve.archive.keys import EPOCHS, SecretKey
from keysieve.cli.archive import passphrase_option, read_passphrase
from keysieve.cli.options import compute_options, name_argument, peks_set_option, warn_if_paper_set
from keysieve.device import Device
from keysieve.errors import KeysieveError


@click.command()
@name_argument
@peks_set_option
@click.option(
    "--epochs",
    type=click.Choice(EPOCHS),
    default="none",
    help="Make each trapdoor good for one month or day only.",
)
@click.option(
    "--sender-secret",
    is_flag=True,
    help="Also write NAME.sender, which senders need and the server must not have. "
    "The server then cannot test guesses of keywords.",
)
@click.option("--passphrase", "locked", is_flag=True, help="Lock NAME.key with a passphrase.")
@passphrase_option
@compute_options
def command(
    name: str,
    set_name: str,
    epochs: str,
    sender_secret: bool,
    locked: bool,
    passphrase_file: str | None,
    device: Device,
    stats: dict[str, object],
) -> None:
    """Make an archive's keys: NAME.pub for senders, and NAME.key for its owner."""
    refuse_existing(f"{name}.key", f"{name}.pub")
    passphrase = b""
    if locked or passphrase_file:
        passphrase = read_passphrase(passphrase_file, "Passphrase", confirm=True)
        if not passphrase:
            raise KeysieveError("the passphrase is empty")
    warn_if_paper_set(set_name)
    SecretKey.generate(set_name, epochs=epochs, sender_secret=sender_secret).save(name, passphrase)
    stats["device"] = "cpu"
