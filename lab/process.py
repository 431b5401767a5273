"""Child processes that log to a file and never outlive their parent."""

import ctypes
import random
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from lab.waiting import eventually

T = TypeVar("T")

PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl
# The kernel signals a child when the *thread* that forked it ends, so one lasting thread forks them all.
_forker = ThreadPoolExecutor(1)
_port_claims: list[socket.socket] = []


def free_port() -> int:
    """A port below the ephemeral range, claimed against other labs for the life of this process."""
    claim = socket.socket(socket.AF_UNIX)
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            claim.bind(f"\0nodebudget-lab-{port}")
            _port_claims.append(claim)
            return port


class Process:
    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.name = Path(command[0]).name
        self.log = log
        with log.open("ab") as output:
            self.popen = _forker.submit(
                lambda: subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=env,
                    start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops us in order.
                    preexec_fn=lambda: _prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
                )
            ).result()
        self.pid = self.popen.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def logs(self) -> str:
        return self.log.read_text(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGKILL, timeout: float = 60) -> int:
        """Sends the signal and returns the exit status."""
        self.popen.send_signal(how)
        return self.popen.wait(timeout)

    def until(self, probe: Callable[[], T | None], what: str = "the condition", timeout: float = 90) -> T:
        """Like `eventually`, but fails at once if the process ends, and shows the end of its log."""

        def while_running() -> T | None:
            ended = not self.running
            if not (result := probe()) and ended:
                raise ChildProcessError(
                    f"{self.name} ended with status {self.popen.returncode} before {what}"
                )
            return result

        try:
            return eventually(while_running, what, timeout)
        except (ChildProcessError, TimeoutError) as error:
            error.add_note(self.logs()[-4000:])
            raise
