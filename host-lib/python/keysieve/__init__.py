"""Post-quantum search over encrypted logs and mail. Each scheme is a submodule."""

from keysieve.device import Device
from keysieve.errors import KeysieveError

__all__ = ["Device", "KeysieveError"]
