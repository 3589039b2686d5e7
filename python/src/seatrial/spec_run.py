"""One run of a spec, shared by all of its tests, in whichever processes pytest-xdist puts them."""

import fcntl
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .api import outcome, words
from .fields import read_as
from .process import Output, SeatrialError, execute
from .reports import Plan, RunReport


@dataclass(frozen=True)
class SpecRun:
    spec: str
    args: Sequence[str]
    cwd: Path
    store: Path
    """The file that keeps the result."""

    def plan(self) -> Plan:
        return read_as(Plan, execute("run", words(["--dry-run"], self.args, self.spec), self.cwd).json)

    def report(self) -> RunReport:
        """Runs the spec on the first call."""
        with self.store.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.store.exists():
                # A run that is cut short, as by a test's time limit, must not be paid for again by the next test.
                self.keep(130, error="The run was interrupted. To finish it: seatrial run --resume latest")
                try:
                    output = execute("run", words([], self.args, self.spec), self.cwd)
                    self.keep(output.exit_code, report=output.json)
                except SeatrialError as error:
                    self.keep(error.exit_code, error=str(error))
            kept = json.loads(self.store.read_bytes())
        if "error" in kept:
            raise SeatrialError(kept["error"], kept["exit_code"])
        return outcome(RunReport, Output(kept["report"], kept["exit_code"]))

    def report_if_made(self) -> RunReport | None:
        with suppress(SeatrialError):
            return self.report() if self.store.exists() else None
        return None

    def went_wrong(self) -> bool:
        """False if it has not been run."""
        return self.store.exists() and json.loads(self.store.read_bytes())["exit_code"] != 0

    def keep(self, exit_code: int, **result: object) -> None:
        self.store.write_text(json.dumps({"exit_code": exit_code, **result}))
