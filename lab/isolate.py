"""A network namespace with no route out, so that no address on a Node can be reached by accident.

`python -m lab.isolate [--if-possible] COMMAND...` runs the command in a new one. There 198.18.0.0/15 is
local, for simulated kubelets: the API server refuses to proxy to loopback addresses.
"""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
from ipaddress import IPv4Interface
from pathlib import Path

LOCAL = IPv4Interface("198.18.0.1/15")
MARK = "NODEBUDGET_LAB_NAMESPACE"

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, SIOCSIFADDR, SIOCSIFNETMASK, IFF_UP = 0x8914, 0x8916, 0x891C, 1


def isolated() -> bool:
    return os.environ.get(MARK) == _namespace()


def bring_up(interface: str, address: IPv4Interface) -> None:
    """Does what `ip address add` and `ip link set up` do: a fresh machine may have no `ip`."""
    name = interface.encode()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for request, value in ((SIOCSIFADDR, address.ip), (SIOCSIFNETMASK, address.netmask)):
            fcntl.ioctl(handle, request, struct.pack("16sH2x4s16x", name, socket.AF_INET, value.packed))
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", name, IFF_UP))


def enter() -> None:
    """Moves this process, which must have one thread, into a new namespace."""
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET | (CLONE_NEWUSER if user else 0)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    bring_up("lo", IPv4Interface("127.0.0.1/8"))
    bring_up("lo:lab", LOCAL)
    os.environ[MARK] = _namespace()


def _namespace() -> str:
    return str(Path("/proc/self/ns/net").readlink())


def main(command: list[str]) -> None:
    if command[:1] == ["--if-possible"]:
        # A failed attempt cannot be undone, so a child makes the first one.
        command = command[1:]
        if subprocess.run([sys.executable, "-m", "lab.isolate", "true"], check=False).returncode:
            print("Going on without one.", file=sys.stderr)
            os.execvp(command[0], command)
    if not command:
        sys.exit("usage: python -m lab.isolate [--if-possible] COMMAND...")
    try:
        enter()
    except OSError as error:
        sys.exit(f"This machine allows no network namespace: {error.strerror}.")
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
