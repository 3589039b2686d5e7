"""Each function runs the command of its name. Its keywords are that command's flags, and `args` takes any others."""

import os
from collections.abc import Sequence
from typing import TypeVar

from .fields import read_as
from .process import Output, SeatrialError, StrPath, execute
from .reports import Outcome, ProbeReport, Report, RunReport, Severity

Judged = TypeVar("Judged", bound=Outcome)
Flag = bool | float | StrPath | Sequence[float] | Sequence[str] | None


def run(
    spec: StrPath | None = None,
    *,
    trials: int | None = None,
    epsilon: float | Sequence[float] | None = None,
    lambda_: float | Sequence[float] | None = None,
    quick: bool = False,
    seed: int | None = None,
    task: str | Sequence[str] | None = None,
    agent: str | Sequence[str] | None = None,
    concurrency: int | None = None,
    baseline: StrPath | None = None,
    out: StrPath | None = None,
    until_decided: bool = False,
    probe: bool | None = None,
    share_replies: bool | None = None,
    yes: bool = False,
    args: Sequence[str] = (),
    cwd: StrPath | None = None,
) -> RunReport:
    """Runs every trial of a spec. A gate that fails is a result, and not an exception.

    >>> assert seatrial.run("seatrial.yaml", trials=30)
    """
    given = flags(
        trials=trials,
        epsilon=epsilon,
        lambda_=lambda_,
        quick=quick,
        seed=seed,
        task=task,
        agent=agent,
        concurrency=concurrency,
        baseline=baseline,
        out=out,
        until_decided=until_decided,
        probe=probe,
        no_probe=probe is False,
        share_replies=share_replies,
        no_share_replies=share_replies is False,
        yes=yes,
    )
    return outcome(RunReport, execute("run", words(given, args, spec), cwd))


def probe(
    spec: StrPath | None = None,
    *,
    depth: int | None = None,
    tries: int | None = None,
    fail_on: Severity | None = None,
    seed: int | None = None,
    task: str | Sequence[str] | None = None,
    agent: str | Sequence[str] | None = None,
    concurrency: int | None = None,
    out: StrPath | None = None,
    yes: bool = False,
    args: Sequence[str] = (),
    cwd: StrPath | None = None,
) -> ProbeReport:
    """Tries each fault at each call of a passing trial.

    >>> [finding.fault for finding in seatrial.probe().findings]
    """
    given = flags(
        depth=depth,
        tries=tries,
        fail_on=fail_on,
        seed=seed,
        task=task,
        agent=agent,
        concurrency=concurrency,
        out=out,
        yes=yes,
    )
    return outcome(ProbeReport, execute("probe", words(given, args, spec), cwd))


def report(run: StrPath = "latest", *, args: Sequence[str] = (), cwd: StrPath | None = None) -> Report:
    """The figures of an earlier run, by its folder or id, or of another tool's results. Nothing runs.

    >>> seatrial.report().agents[0].cells[0].passHat["1"]
    """
    printed = execute("report", words([], args, run), cwd).json
    if isinstance(printed, list):
        raise SeatrialError(f"{run} holds {len(printed)} runs. Split them with: seatrial import", 2)
    found = read_as(Report, printed)
    if "agents" not in found:
        raise SeatrialError(f'{run} is a probe, which makes no rate. Name a run that "seatrial run" made.', 2)
    return found


def outcome(shape: type[Judged], output: Output) -> Judged:
    result = read_as(shape, output.json)
    result.exit_code = output.exit_code
    return result


def words(given: Sequence[str], args: Sequence[str], subject: StrPath | None) -> list[str]:
    if isinstance(args, str):
        raise TypeError(f"args takes a list of words, as in args={args.split()!r}")
    return [*given, *args, *([] if subject is None else ["--", os.fspath(subject)])]


def flags(**given: Flag) -> list[str]:
    return [word for name, value in given.items() for word in flag(name, value)]


def flag(name: str, value: Flag) -> list[str]:
    spelt = "--" + name.rstrip("_").replace("_", "-")
    if value is None or isinstance(value, bool):
        return [spelt] if value else []
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [f"{spelt}={os.fspath(value) if isinstance(value, os.PathLike) else value}"]
    # Leaving the flag out would run everything, where the caller chose nothing.
    if not value:
        raise ValueError(f"{name} is empty. Give it at least one value, or leave it out.")
    return [f"{spelt}={item}" for item in value]
