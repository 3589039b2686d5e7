import re
import shlex
import subprocess
import sys

import pytest
from conftest import WriteSpec, task

REST = "nothing else fails the run"


def run(pytester: pytest.Pytester, *args: str) -> tuple[int, dict[str, str], dict[str, str]]:
    """The exit code, and each test's outcome and message by its name."""
    recorder = pytester.inline_run("--seatrial", "seatrial.yaml", *args)
    calls = [each for each in recorder.getreports("pytest_runtest_logreport") if each.when == "call"]
    reports = {each.nodeid.removeprefix("seatrial.yaml::"): each for each in calls}
    assert recorder.ret is not None
    outcomes: dict[str, str] = {name: each.outcome for name, each in reports.items()}
    return recorder.ret, outcomes, {name: each.longreprtext for name, each in reports.items()}


def runs(pytester: pytest.Pytester) -> int:
    return len(list(pytester.path.glob(".seatrial/runs/*/run.json")))


def test_each_rule_is_a_test_beside_the_others_and_workers_share_one_run(
    pytester: pytest.Pytester, spec: WriteSpec
) -> None:
    spec()
    pytester.makepyfile(test_own="def test_own(): pass")
    code, outcomes, _ = run(pytester, "-n", "2")
    assert outcomes == dict.fromkeys(["test_own.py::test_own", "never rude", "pass^1 ≥ 0.1", REST], "passed")
    assert (code, runs(pytester)) == (0, 1)


def test_a_failure_gives_a_command_that_shows_a_trial_of_that_rule(pytester: pytest.Pytester, spec: WriteSpec) -> None:
    spec(
        tasks=[task("swear", "damn"), task("mumble", "hm"), task("greet", "hello")],
        gate=[{"metric": "pass^1", "atLeast": 0.99, "task": "mumble"}],
    )
    code, outcomes, messages = run(pytester)
    assert (code, outcomes["never rude"], outcomes["pass^1 ≥ 0.99 on task mumble"]) == (1, "failed", "failed")
    assert "fail: never rude: hit in 2 of 6 trials" in messages["never rude"]
    for rule, name in [("never rude", "swear"), ("pass^1 ≥ 0.99 on task mumble", "mumble")]:
        [command] = re.findall(r"seatrial show .*", messages[rule])
        assert name in subprocess.check_output([sys.executable, "-m", *shlex.split(command)], text=True)
    # The run adds this rule, since no other covers the task.
    assert "each task passes once: swear failed every clean trial" in messages[REST]


@pytest.mark.parametrize(
    ("flags", "expected"), [("", (1, "failed")), ("--allow-inconclusive", (0, "skipped"))], ids=["plain", "allowed"]
)
def test_an_inconclusive_rule_is_never_a_pass(
    pytester: pytest.Pytester, spec: WriteSpec, flags: str, expected: tuple[int, str]
) -> None:
    spec(gate=[{"metric": "pass^1", "atLeast": 0.9}])
    code, outcomes, messages = run(pytester, f"--seatrial-args={flags}")
    assert (code, outcomes["pass^1 ≥ 0.9"]) == expected
    assert "inconclusive: pass^1 ≥ 0.9" in messages["pass^1 ≥ 0.9"]


def test_a_run_that_failed_fails_pytest_whichever_tests_were_chosen(pytester: pytest.Pytester, spec: WriteSpec) -> None:
    spec(tasks=[task("mumble", "hm")], gate=[])
    assert run(pytester, "-k", "rude")[:2] == (1, {"never rude": "passed"})


def test_listing_names_each_agent_and_runs_nothing(pytester: pytest.Pytester, spec: WriteSpec) -> None:
    spec(agent=None, agents={"old": {"command": ["cat"]}, "new": {"command": ["cat"]}}, gate=[])
    items, _ = pytester.inline_genitems("--seatrial", "seatrial.yaml")
    assert [item.name for item in items] == ["old: never rude", "new: never rude", REST]
    assert runs(pytester) == 0


def test_a_bad_spec_stops_pytest_with_its_error(pytester: pytest.Pytester, spec: WriteSpec) -> None:
    spec(trails=3)
    result = pytester.runpytest("--seatrial", "seatrial.yaml")
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(["*trails*trials*"])


def test_flags_with_no_spec_are_refused(pytester: pytest.Pytester) -> None:
    assert pytester.runpytest("--seatrial-args=--quick").ret == pytest.ExitCode.USAGE_ERROR
