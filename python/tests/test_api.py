import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import seatrial
from conftest import WriteSpec, task
from declared_types import mismatches


def test_a_run_and_its_report_are_the_json_of_the_command(spec: WriteSpec, tmp_path: Path) -> None:
    spec("-my spec.yaml", tasks=[task("swear", "damn"), task("greet", "hello"), task("left-out", "hm")])
    ran = seatrial.run(Path("-my spec.yaml"), trials=3, task=["swear", "greet"], lambda_=[0], out=tmp_path / "run")
    assert (bool(ran), ran.exit_code, ran.gate.verdict) == (False, 1, "fail")
    assert (ran.trials.passed, ran.agents[0].violations) == (3, {"rude": 3})
    half = ran.agents[0].cells[0].passHat["1"]
    assert half and half.value == 0.5
    assert mismatches(ran, seatrial.RunReport) == []

    command = [sys.executable, "-m", "seatrial", "report", ran.run.location, "--format=json"]
    assert seatrial.report(ran.run.location) == json.loads(subprocess.check_output(command))


def test_a_run_is_true_only_if_it_passed(spec: WriteSpec) -> None:
    spec()
    assert seatrial.run()
    unproven = seatrial.run(trials=1)
    assert (bool(unproven), unproven.exit_code) == (False, 3)


def test_bad_input_raises_the_error_of_the_command(spec: WriteSpec) -> None:
    with pytest.raises(seatrial.SeatrialError, match=r"nowhere\.yaml") as raised:
        seatrial.run("nowhere.yaml")
    assert raised.value.exit_code == 2
    with pytest.raises(ValueError, match="task is empty"):
        seatrial.run(task=[])


def test_an_interrupted_caller_leaves_no_trial_running(spec: WriteSpec) -> None:
    mark = Path("agent.pid").resolve()
    spec(agent={"command": ["sh", "-c", 'echo $$ > "$0"; exec sleep 600', str(mark)]}, trials=1)
    with subprocess.Popen([sys.executable, "-c", "import seatrial; seatrial.run()"], stderr=subprocess.PIPE) as caller:
        while not (mark.exists() and mark.read_text()):
            assert caller.poll() is None
            time.sleep(0.02)
        caller.send_signal(signal.SIGINT)
        assert b"seatrial run --resume" in caller.communicate()[1]
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)
