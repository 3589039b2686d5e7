"""Watches an import, to tell whether a fork made after it is as good as a process that did the import itself."""

from __future__ import annotations

import gc
import os
import random
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from .modules import file_of, is_own

# Seatrial's hooks read these again in each fork.
READ_AGAIN = ("SEATRIAL_TOOLS_PORT", "SEATRIAL_PROXY_", "SEATRIAL_CLOCK_OFFSET_MS", "SEATRIAL_PROCESS")
# Modules with a global generator that a fork would repeat. Python's own `random` seeds itself again.
GENERATORS = ("numpy.random", "torch")
EFFECTS = {
    "socket.connect": "opened a connection",
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"], "ran a program"),
    **dict.fromkeys(["os.remove", "os.rename", "os.rmdir", "os.symlink", "os.link", "os.truncate"], "changed a file"),
}


@dataclass
class Import:
    """One import, and what it was seen to do."""

    # A package's name. None for the user's own module, with all that it imports.
    package: str | None
    # The variables that it read, with the values that Seatrial had given them.
    variables: dict[str, str | None] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    # Why it must be done again in each trial, to follow "its import".
    hazard: str | None = None


class ImportWatch:
    def __init__(self, slot: str | None) -> None:
        """`slot` is the folder that holds the files of each trial."""
        self.imports: list[Import] = []
        self._slot = slot
        self._current: Import | None = None
        self._folders: list[str] = []
        self._unseeded: weakref.WeakSet[random.Random] = weakref.WeakSet()
        self._descriptors = descriptors()
        sys.addaudithook(self._audit)

    def run(self, package: str | None, given: dict[str, str], work: Callable[[], object]) -> str | None:
        """Does an import, and gives its hazard if it has one."""
        seen = Import(package)
        self.imports.append(seen)
        before, state = set(sys.modules), random.getstate()
        try:
            with self._watching(seen, given):
                work()
        except BaseException:
            return "failed"
        if package is None and (random.getstate() != state or any(name in sys.modules for name in GENERATORS)):
            return seen.hazard or "may have used a random generator"
        if package is not None and any(
            is_own(file_of(sys.modules[name]) or "<") for name in sys.modules.keys() - before
        ):
            return "imported a file of the project"
        if any(os.path.isfile(path) for path in seen.written):
            return "wrote a file"
        return seen.hazard or self._left_open()

    def renew(self) -> None:
        """In a fork: what the import would have given a new process."""
        for folder in self._folders:
            with suppress(OSError):
                os.makedirs(folder, exist_ok=True)
        for generator in self._unseeded:
            generator.seed()
        for name in GENERATORS:
            if name in sys.modules:
                sys.modules[name].seed()

    @contextmanager
    def _watching(self, seen: Import, given: dict[str, str]) -> Iterator[None]:
        def on_variable(_environ: object, key: str | bytes) -> None:
            name = os.fsdecode(key) if isinstance(key, (str, bytes)) else ""
            if not name.startswith(READ_AGAIN):
                value = seen.variables[name] = given.get(name)
                # The agent's home and temporary folder are empty at the start of every trial.
                own_folder = os.path.dirname(given.get("TMPDIR", ""))
                if self._slot and value and self._slot + os.sep in value.replace(own_folder, ""):
                    self._note("read the path of a trial's files")

        def on_entropy(*_: object) -> None:
            self._note("drew random numbers")

        def on_seed(generator: random.Random, a: object = None, *_: object, **__: object) -> None:
            if a is None:
                self._unseeded.add(generator)
            else:
                self._unseeded.discard(generator)
            self._note("made a random generator")

        with ExitStack() as stack:
            stack.enter_context(spying(type(os.environ), "__getitem__", on_variable))
            stack.enter_context(spying(os, "urandom", on_entropy))
            stack.enter_context(spying(random, "_urandom", on_entropy))
            stack.enter_context(spying(random.Random, "seed", on_seed))
            self._current = seen
            try:
                yield
            finally:
                self._current = None

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if self._current is None:
            return
        if event in ("open", "os.mkdir", "sqlite3.connect", *EFFECTS):
            path = os.fsdecode(args[0]) if args and isinstance(args[0], (str, bytes, os.PathLike)) else ""
            if "__pycache__" not in path:
                self._note_effect(self._current, event, path and os.path.abspath(path), args)

    def _note_effect(self, seen: Import, event: str, path: str, args: tuple[Any, ...]) -> None:
        if event == "os.mkdir":
            self._folders.append(path)
        elif event == "sqlite3.connect":
            seen.written.add(path)
            # SQLite forbids carrying a connection across a fork.
            self._note("opened a database")
        elif event != "open":
            self._note(EFFECTS[event])
        elif args[2] & (os.O_WRONLY | os.O_RDWR):
            seen.written.add(path)
        elif self._slot and path.startswith(self._slot + os.sep) and os.path.exists(path):
            self._note("read a file of the trial")

    def _note(self, hazard: str) -> None:
        """Packages do such things to learn about the machine. The user's own code does them for the trial at hand."""
        if self._current and self._current.package is None and is_own(importing_file()):
            self._current.hazard = self._current.hazard or hazard

    def _left_open(self) -> str | None:
        if threading.active_count() > 1 or has_native_threads():
            return "started a thread"
        if descriptors() - self._descriptors:
            gc.collect()
        if descriptors() - self._descriptors:
            return "left a file or a connection open"
        with suppress(ChildProcessError):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return "left a program running"
        with open("/proc/self/maps", "rb") as maps:
            return "made shared memory" if b" rw-s " in maps.read() else None


@contextmanager
def spying(owner: object, name: str, on_call: Callable[..., None]) -> Iterator[None]:
    original = getattr(owner, name)
    watching = True

    def spy(*args: object, **kwargs: object) -> object:
        if watching:  # A module may have kept this function.
            on_call(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, name, spy)
    try:
        yield
    finally:
        watching = False
        if getattr(owner, name) is spy:
            setattr(owner, name, original)


def importing_file() -> str:
    """The file whose top level is running."""
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_code.co_name != "<module>" or frame.f_code.co_filename.startswith("<")):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else "<"


def descriptors() -> set[str]:
    found = set()
    for number in os.listdir("/proc/self/fd"):
        with suppress(OSError):  # That of the listing itself is closed by now.
            found.add(os.readlink(f"/proc/self/fd/{number}"))
    return found - {"/dev/null", "/dev/urandom"}


def has_native_threads() -> bool:
    """A library that is ready for forks, as NumPy's OpenBLAS is, stops its threads at the first one."""
    if len(os.listdir("/proc/self/task")) == 1:
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    return len(os.listdir("/proc/self/task")) > 1


def sandbox_state() -> object:
    """Changes if a trial leaves anything in the sandbox's own memory, as in /tmp, or if a mount no longer holds."""
    with open("/proc/self/mountinfo") as file:
        mounts = file.read()
    used = []
    for line in mounts.splitlines():
        # proc(5): the 4th field is the root within the file system, and the one after "-" is its type.
        fields = line.split()
        if fields[fields.index("-") + 1] in ("tmpfs", "overlay") and fields[3] in ("/", "/newroot"):
            with suppress(OSError):
                stats = os.statvfs(fields[4])
                used.append((stats.f_ffree, stats.f_bfree))
    for kind in ("shm", "sem", "msg"):
        with suppress(OSError), open(f"/proc/sysvipc/{kind}") as file:
            mounts += file.read()
    return mounts, used
