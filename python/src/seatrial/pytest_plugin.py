"""`pytest --seatrial seatrial.yaml` adds a test for each rule of that spec."""

import os
import shlex
import tempfile
from pathlib import Path
from typing import Protocol

import pytest

from .pytest_items import SpecFile
from .spec_run import SpecRun

MOST_FINDINGS = 3

RUNS = pytest.StashKey[list[SpecRun]]()
FOLDER = pytest.StashKey[str]()


class Worker(Protocol):
    """A process of pytest-xdist."""

    config: pytest.Config
    workerinput: dict[str, object]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("seatrial")
    group.addoption(
        "--seatrial",
        action="append",
        default=[],
        metavar="SPEC",
        help="run this Seatrial spec once, with a test for each of its rules; may be repeated",
    )
    group.addoption(
        "--seatrial-args",
        default="",
        metavar="FLAGS",
        help='flags for "seatrial run", as in --seatrial-args="--trials 30 --baseline runs/main"',
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "seatrial: a test that --seatrial made of a spec")
    specs = dict.fromkeys(os.path.normpath(spec) for spec in config.getoption("seatrial"))
    given = config.getoption("seatrial_args")
    config.stash[RUNS] = []
    if not specs:
        if given:
            raise pytest.UsageError("--seatrial-args needs a spec to run. Add: --seatrial seatrial.yaml")
        return
    try:
        args = shlex.split(given)
    except ValueError as error:
        raise pytest.UsageError(f"--seatrial-args: {error}") from None
    if hasattr(config, "workerinput"):
        config.stash[FOLDER] = config.workerinput["seatrial_folder"]
    else:
        folder = tempfile.TemporaryDirectory(prefix="seatrial-pytest-")
        config.add_cleanup(folder.cleanup)
        config.stash[FOLDER] = folder.name
    config.stash[RUNS] = [
        SpecRun(spec, args, config.invocation_params.dir, Path(config.stash[FOLDER], f"{number}.json"))
        for number, spec in enumerate(specs)
    ]


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Worker) -> None:
    node.workerinput["seatrial_folder"] = node.config.stash.get(FOLDER, None)


# Added here, and not found among the files, so that no `testpaths` or `--ignore` can drop a spec that was asked for.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    for run in config.stash[RUNS]:
        path = Path(os.path.abspath(run.cwd / run.spec))
        file = SpecFile.from_parent(session, path=path, nodeid=os.path.relpath(path, config.rootpath))
        file.run = run
        file.add_marker("seatrial")
        items.extend(session.genitems(file))


def pytest_sessionfinish(session: pytest.Session) -> None:
    """A run that failed fails pytest, even if `-k` or a mark left out the test that would have said so."""
    failed = [run.spec for run in session.config.stash[RUNS] if run.went_wrong()]
    if not failed or session.exitstatus != pytest.ExitCode.OK:
        return
    session.exitstatus = pytest.ExitCode.TESTS_FAILED
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if terminal:
        message = f"The run of {', '.join(failed)} did not pass, for a reason outside these tests. See: seatrial report"
        terminal.write_line(f"\n{message}", red=True)


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter", config: pytest.Config) -> None:
    """What fails no test would otherwise go unseen."""
    for run in config.stash[RUNS]:
        report = run.report_if_made()
        if report is None:
            continue
        terminalreporter.section(f"seatrial {run.spec}")
        findings = report.probe.findings if report.probe else []
        for line in [
            f"{report.trials.passed} of {report.trials.passed + report.trials.failed} graded trials passed.",
            *(f"Probe: {each.fault} on {each.name} fails task {each.task}." for each in findings[:MOST_FINDINGS]),
            *(f"Warning: {warning}" for warning in report.warnings),
            f"The whole report: {shlex.join(['seatrial', 'report', report.run.location])}",
        ]:
            terminalreporter.line(line)
