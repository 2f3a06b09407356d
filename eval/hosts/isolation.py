"""Keeps the hosts off the network: the benchmark restarts itself where only loopback exists."""

from __future__ import annotations

import os
import shutil
import socket
import struct
import subprocess
import sys

INSIDE = "SKILLROUTE_EVAL_LOOPBACK_ONLY"
UNSHARE = ["unshare", "--map-root-user", "--net"]
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def enter_loopback_namespace() -> bool:
    """Restarts this program in a new network namespace. Returns False where the system has none to give."""
    if os.environ.get(INSIDE):
        import fcntl

        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        return True
    if shutil.which("unshare") and subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode == 0:
        sys.stdout.flush()
        os.execvpe("unshare", [*UNSHARE, sys.executable, *sys.argv], {**os.environ, INSIDE: "1"})
    print("warning: no network namespace is available, so the hosts can reach the network", file=sys.stderr)
    return False
