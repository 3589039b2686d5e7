"""Runs one command of the engine, and reads what `--format json` prints."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from .command import command_line, path_with_interpreter

StrPath = str | os.PathLike[str]

# Ctrl-C reaches the engine too, and a second signal would end it before it says how to resume.
GRACE_SECONDS = 2


class SeatrialError(Exception):
    """The command gave no report: its input was wrong (exit code 2), it broke (4), or it was interrupted (130)."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message, exit_code)
        self.exit_code = exit_code

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Output:
    json: object
    exit_code: int


def execute(command: str, arguments: Sequence[str], cwd: StrPath | None = None) -> Output:
    """Progress goes to `sys.stderr`, which in a notebook is the cell and not the process's own stream."""
    __tracebackhide__ = True
    # A notebook's or an editor's interpreter is seldom on PATH, and it is the one that has the project's packages.
    env = {**os.environ, "PATH": path_with_interpreter(), "SEATRIAL_PYTHON": sys.executable}
    said: list[str] = []
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(
            command_line(command, "--format=json", *arguments),
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as engine:
            relay = threading.Thread(target=relay_lines, args=(engine.stderr, said), daemon=True)
            relay.start()
            try:
                engine.wait()
            except BaseException:
                stop(engine)
                raise
            finally:
                relay.join()
        printed.seek(0)
        try:
            return Output(json.load(printed), engine.returncode)
        except ValueError:
            message = "".join(said).strip() or f"seatrial {command} ended with code {engine.returncode} and no report."
            raise SeatrialError(message, engine.returncode) from None


def relay_lines(lines: Iterable[str], kept: list[str]) -> None:
    for line in lines:
        kept.append(line)
        # If the reading stopped, the engine would wait for ever on a full pipe.
        with suppress(OSError, ValueError):
            print(line, end="", file=sys.stderr, flush=True)


def stop(engine: "subprocess.Popen[str]") -> None:
    """No trial may go on, and spend money, once its caller has given up."""
    try:
        with suppress(subprocess.TimeoutExpired):
            engine.wait(GRACE_SECONDS)
    finally:
        engine.terminate()
        engine.wait()
