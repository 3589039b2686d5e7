"""Passes messages between Seatrial and a fork, until the fork and all that it started are gone.

The fork does not write to Seatrial itself, since it may be killed in the middle of a line.
"""

from __future__ import annotations

import os
import select
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .channel import Channel

PR_SET_CHILD_SUBREAPER = 36
KILL_AGAIN_SECONDS = 0.005


def adopt_orphans() -> bool:
    """Makes this process the parent of whatever a fork leaves behind. False where that cannot be done."""
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def relay(seatrial: Channel, fork: Channel, pid: int) -> None:
    sources = [seatrial, fork]
    killing = False
    code: int | None = None
    with child_signals() as woken:
        while True:
            codes, any_left = reap()
            if pid in codes:
                code = codes[pid]
                while select.select([fork], [], [], 0)[0] and fork.fill():
                    pass
            for line in fork.take_lines():
                seatrial.send_line(line)
            if not any_left:
                seatrial.send(template="ended", code=code)
                return
            if pid in codes:
                seatrial.send(template="exited", code=code)
            if killing:
                kill_descendants()

            watched = [woken, *(each.fileno() for each in sources)]
            ready = select.select(watched, [], [], KILL_AGAIN_SECONDS if killing else None)[0]
            if woken in ready:
                os.read(woken, 4096)
            for source in [each for each in sources if each.fileno() in ready and not each.fill()]:
                sources.remove(source)
                killing = killing or source is seatrial
            for line in seatrial.take_lines():
                if line.startswith(b'{"template":"kill"'):
                    killing = True
                elif code is None:
                    fork.send_line(line)


@contextmanager
def child_signals() -> Iterator[int]:
    """A descriptor that becomes readable when a child ends. The next fork must not inherit any of this."""
    read, write = os.pipe()
    os.set_blocking(write, False)
    handler = signal.signal(signal.SIGCHLD, lambda *_: None)
    earlier = signal.set_wakeup_fd(write, warn_on_full_buffer=False)
    try:
        yield read
    finally:
        signal.set_wakeup_fd(earlier)
        signal.signal(signal.SIGCHLD, handler or signal.SIG_DFL)
        os.close(read)
        os.close(write)


def reap() -> tuple[dict[int, int], bool]:
    """The exit codes of the children that have ended, and whether any is left."""
    codes: dict[int, int] = {}
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return codes, False
    return codes, True


def kill_descendants() -> None:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            # proc(5): "pid (name) state parent …", where the name may itself hold brackets.
            children.setdefault(int(stat.read().rpartition(b")")[2].split()[1]), []).append(int(name))
    doomed = children.pop(os.getpid(), [])
    for pid in doomed:
        doomed += children.pop(pid, [])
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
