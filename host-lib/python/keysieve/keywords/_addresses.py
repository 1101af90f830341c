"""IP addresses as keywords. No word has a dot or a hyphen, so none is spelled like these:

192.0.2.1    192.0.2.    192.0.    192.    2001-db8------1
"""

import ipaddress
import re
from collections.abc import Iterator

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
# Matches overlap, so that 10.0.0.1 is found wherever `grep -w` finds it: in 1.10.0.0.1.80 too.
_EACH_IPV4 = re.compile(rf"\b(?=({_IPV4})\b)", re.ASCII)
_DOTTED = re.compile(r"\.\d++(?>\.\d++){2,}+", re.ASCII)
_MANY_COLONS = re.compile(r":(?::|(?:[0-9a-f.]*+:){5})")
LONE_IPV4 = re.compile(rf"(?<![\w.]){_IPV4}(?![\w.])", re.ASCII)
_NETWORK = re.compile(rf"{_IPV4}/(?:3[0-2]|[12]?\d)", re.ASCII)
_GROUPS = re.compile(r"(?>\b[0-9a-f]{1,4}\b|:|(?<=\d)\.(?=\d)){2,}+", re.ASCII)
_STRAY_PUNCTUATION = re.compile(r"^:(?!:)|(?<!:):$|\.$")
_PORT = re.compile(r"[:.]\d*$")
_LONGEST_IPV6 = len(":ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255:1234:")


def may_be_in(text: str) -> bool:
    """A quick test of folded text, which passes wherever there is an address."""
    return bool(_DOTTED.search(text) or _MANY_COLONS.search(text))


def ipv4_in(text: str) -> Iterator[bytes]:
    """Each IPv4 address in ASCII text."""
    for run in _DOTTED.finditer(text):  # far quicker to find
        matches = _EACH_IPV4.finditer(text, max(run.start() - 3, 0), run.end() + 1)
        yield from (match[1].encode() for match in matches)


def networks_of(address: bytes) -> list[bytes]:
    """The keywords of an IPv4 address's /24, /16 and /8."""
    first, second, third, _ = address.split(b".")
    return [b"%b.%b.%b." % (first, second, third), b"%b.%b." % (first, second), first + b"."]


def network(text: str) -> list[bytes]:
    """If `text` is like 192.0.2.0/23, the keywords that together cover just that network."""
    if not _NETWORK.fullmatch(text):
        return []
    whole = ipaddress.IPv4Network(text, strict=False)
    octets = max((whole.prefixlen + 7) // 8, 1)
    firsts = (part.network_address.packed for part in whole.subnets(new_prefix=8 * octets))
    return [b".".join(b"%d" % n for n in first[:octets]) + b"." * (octets < 4) for first in firsts]


def ipv6(text: str) -> bytes | None:
    """The keyword of an IPv6 address, however it is spelled. A bare `::` is punctuation."""
    if text.count(":") < 2 or text == "::" or "%" in text:
        return None
    try:
        groups = ipaddress.IPv6Address(text).packed.hex("-", 2).split("-")
    except ValueError:
        return None
    return "-".join(group.lstrip("0") for group in groups).encode()


def ipv6_in(text: str) -> Iterator[bytes]:
    """Each IPv6 address in folded ASCII text. A port may follow it."""
    if not _MANY_COLONS.search(text):
        return
    for match in _GROUPS.finditer(text):
        run = match[0]
        if len(run) <= _LONGEST_IPV6 and ("::" in run or run.count(":") >= 6):
            run = _STRAY_PUNCTUATION.sub("", run)
            if keyword := ipv6(run) or ipv6(_PORT.sub("", run)):
                yield keyword
