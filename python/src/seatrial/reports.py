"""The types of what `--format json` prints, by the names in the JSON. Keys that are not declared are there too."""

from typing import Literal

from .fields import Fields

Verdict = Literal["pass", "fail", "inconclusive"]
Severity = Literal["bounded", "silent", "catastrophic"]


class Interval(Fields):
    """A figure with its 95% bounds."""

    value: float
    low: float | None
    high: float | None


class TrialCounts(Fields):
    planned: int
    passed: int
    failed: int
    errored: int


class RunName(Fields):
    id: str
    name: str
    location: str
    """The run's folder, from the folder that the command ran in."""


class RuleName(Fields):
    agent: str
    rule: str


class Rule(RuleName):
    verdict: Verdict | None
    """None if the rule was not evaluated."""
    doubt: str | None
    detail: str
    estimate: Interval | None
    trialsNeeded: int | None


class Example(RuleName):
    """A trial that shows why a rule did not pass."""

    trial: str
    reason: str | None
    cause: str | None
    command: str


class Gate(Fields):
    verdict: Verdict | None
    """None if no rule was evaluated."""
    rules: list[Rule]


class Cell(Fields):
    epsilon: float
    """Its partner is `cell["lambda"]`, since that word is reserved."""
    condition: str
    trials: TrialCounts
    passHat: dict[str, Interval | None]
    """By k, as in `cell.passHat["3"]`."""
    passAt: dict[str, Interval | None]


class Agent(Fields):
    name: str
    trials: TrialCounts
    cells: list[Cell]
    volume: float | None
    metrics: dict[str, float | None]
    violations: dict[str, int]
    """How many trials hit each `never` rule."""


class Cause(Fields):
    agent: str
    cause: str
    title: str
    count: int
    remedy: str
    command: str


class ErrorGroup(Fields):
    count: int
    reason: str
    trial: str
    command: str


class Diagnostic(Fields):
    code: str
    subject: str
    message: str
    next: str
    rules: list[str]
    accepted: bool


class Stop(Fields):
    cause: str
    message: str


class Finding(Fields):
    """A fault at a call, shown to make the agent fail."""

    agent: str
    task: str
    fault: str
    service: str
    name: str
    step: int
    severity: Severity
    violations: list[str]
    reason: str | None
    trial: str


class Gap(Fields):
    """Something that a probe left unanswered."""

    cause: str
    message: str
    command: str | None


class ProbeGate(Fields):
    verdict: Verdict | None


class Probe(Fields):
    run: RunName
    trials: int
    gate: ProbeGate
    findings: list[Finding]
    gaps: list[Gap]
    stop: Stop | None
    notes: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        found = "".join(f"\n  {each.severity}: {each.fault} on {each.name}: {each.reason}" for each in self.findings)
        gaps = "".join(f"\n  {gap.message}" for gap in self.gaps)
        return f"<{type(self).__name__} of {self.run.location}: {self.gate.verdict}{found}{gaps}>"


class Report(Fields):
    run: RunName
    trials: TrialCounts
    agents: list[Agent]
    gate: Gate
    examples: list[Example]
    causes: list[Cause]
    probe: Probe | None
    errors: list[ErrorGroup]
    stop: Stop | None
    diagnostics: list[Diagnostic]
    notes: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        rules = "".join(f"\n  {rule.verdict}: {rule.agent}: {rule.rule}: {rule.detail}" for rule in self.gate.rules)
        return f"<{type(self).__name__} of {self.run.location}: {self.trials}{rules}>"


class Outcome(Fields):
    """What a command with a verdict printed. It is true only if the command exited 0, so that `assert` is safe."""

    exit_code: int

    def __bool__(self) -> bool:
        return self.exit_code == 0


class RunReport(Report, Outcome):
    pass


class ProbeReport(Probe, Outcome):
    pass


class Plan(Fields):
    rules: list[RuleName]
