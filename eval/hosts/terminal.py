"""A host's interactive screen, for the commands and notices that exist only there."""

from __future__ import annotations

import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from collections.abc import Callable, Sequence
from pathlib import Path

WAIT_SECONDS = 120
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*)")
WHERE_IS_THE_CURSOR, AT_THE_TOP = b"\x1b[6n", b"\x1b[1;1R"


class Terminal:
    def __init__(self, command: Sequence[str], env: dict[str, str], folder: Path) -> None:
        self.keyboard, screen = pty.openpty()
        termios.tcsetwinsize(screen, (60, 400))
        self.output = b""
        env = env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(
            command, env=env, cwd=folder, stdin=screen, stdout=screen, stderr=screen, start_new_session=True
        )
        os.close(screen)

    @property
    def text(self) -> str:
        """All that was ever drawn, as words."""
        return " ".join(ESCAPES.sub(" ", self.output.decode(errors="replace")).split())

    def watch(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.keyboard], [], [], left)[0]:
                try:
                    drawn = os.read(self.keyboard, 65_536)
                except OSError as error:
                    raise RuntimeError(f"the host has ended: {self.text[-2_000:]}") from error
                self.output += drawn
                if WHERE_IS_THE_CURSOR in drawn:
                    os.write(self.keyboard, AT_THE_TOP)

    def wait(self, is_done: Callable[[], object], seconds: float = WAIT_SECONDS) -> bool:
        """Watches until then, and a little longer for the screen to settle."""
        deadline = time.monotonic() + seconds
        while not is_done() and time.monotonic() < deadline:
            self.watch(0.2)
        self.watch(3)
        return bool(is_done())

    def enter(self, line: str) -> None:
        """An Enter that came with the text would count as pasted."""
        for keys in (line, "\r"):
            os.write(self.keyboard, keys.encode())
            self.watch(1)

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.keyboard)
