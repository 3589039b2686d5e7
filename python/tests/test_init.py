import subprocess
import sys
from pathlib import Path

import pytest
import seatrial
from declared_types import mismatches


def test_init_writes_python_in_which_the_probe_finds_a_planted_double_refund(pytester: pytest.Pytester) -> None:
    subprocess.run([sys.executable, "-m", "seatrial", "init"], check=True)
    assert sorted(path.name for path in Path().glob("*.*")) == ["agent.py", "model.py", "seatrial.yaml", "shop.py"]
    for command in (["check"], ["format", "--check"]):
        settings = Path(__file__).parents[2] / "ruff.toml"
        subprocess.run([sys.executable, "-m", "ruff", *command, "--no-cache", "--config", settings], check=True)
    agent = Path("agent.py")
    agent.write_text(agent.read_text().replace("Idempotency-Key", "Unused"))

    probed = seatrial.probe()
    assert (bool(probed), probed.exit_code) == (False, 1)
    assert [(each.fault, each.name, each.violations) for each in probed.findings] == [
        ("lost-response", "POST /refunds", ["double-refund"])
    ]
    assert mismatches(probed, seatrial.ProbeReport) == []

    # Chance spares this one trial, so only the run's own probe can show the rule.
    ran = seatrial.run(trials=1, epsilon=0, lambda_=[0, 0.01])
    [example] = ran.examples
    assert ran.probe and (ran.trials.failed, example.rule) == (0, "never double-refund")
    assert example.command == f"seatrial show {ran.probe.run.location} {example.trial}"
    assert mismatches(ran, seatrial.RunReport) == []
