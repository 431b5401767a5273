"""The link between the guest and the lab's namespace; the guest has no other."""

import fcntl
import struct
from ipaddress import IPv4Interface
from pathlib import Path

from lab import isolate

NODE = "guest"
TAP = "tap0"
HOST = IPv4Interface("192.0.2.1/24")
GUEST = IPv4Interface("192.0.2.15/24")
POD_RANGE = "192.0.2.128/25"

TUNSETIFF, TUNSETPERSIST, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x400454CB, 0x2, 0x1000


def link() -> str:
    """Makes the link, and returns the host's address on it. One link serves one guest at a time."""
    if not isolate.isolated():
        raise RuntimeError("a guest needs a network namespace: run under `python -m lab.isolate`")
    with Path("/dev/net/tun").open("r+b", buffering=0) as device:
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", TAP.encode(), IFF_TAP | IFF_NO_PI))
        fcntl.ioctl(device, TUNSETPERSIST, 1)
    isolate.bring_up(TAP, HOST)
    return str(HOST.ip)
