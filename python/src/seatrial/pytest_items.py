"""The tests of a spec. The engine decides every verdict, and these only say it."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from .process import SeatrialError
from .reports import Report, Rule, RuleName, RunReport
from .spec_run import SpecRun

MOST_ERRORS = 3


class SpecFile(pytest.File):
    run: SpecRun
    rules: list[RuleName]

    def collect(self) -> Iterator[pytest.Item]:
        """From the plan, so that listing the tests runs no trial."""
        try:
            planned = self.run.plan().rules
        except SeatrialError as error:
            raise self.CollectError(str(error)) from None
        self.rules = list({(each.agent, each.rule): each for each in planned}.values())
        several = len({each.agent for each in self.rules}) > 1
        for each in self.rules:
            item = RuleItem.from_parent(self, name=f"{each.agent}: {each.rule}" if several else each.rule)
            item.rule = each
            yield item
        yield RestItem.from_parent(self, name="nothing else fails the run")


class SpecItem(pytest.Item):
    parent: SpecFile

    def runtest(self) -> None:
        try:
            report = self.parent.run.report()
        except SeatrialError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        problems = self.problems(report)
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)

    def problems(self, report: RunReport) -> list[str]:
        raise NotImplementedError

    def reportinfo(self) -> tuple[Path, int, str]:
        # Given the bare name, pytest would take it for a Python path, and print 0.8 as 0::8.
        return self.path, 0, f"{self.path.name}: {self.name}"


class RuleItem(SpecItem):
    rule: RuleName

    def problems(self, report: RunReport) -> list[str]:
        results = [each for each in report.gate.rules if is_same(each, self.rule)]
        if not results:
            return ["The run did not evaluate this rule. The spec may have changed since the tests were collected."]
        unmet = [each for each in results if each.verdict != "pass"]
        # With exit code 0, an inconclusive rule was excused by --allow-inconclusive. It is still no pass.
        if unmet and (report.exit_code == 0 or all(each.verdict is None for each in unmet)):
            pytest.skip(headline(unmet[0]))
        return [line for each in unmet for line in finding(each, report)]


class RestItem(SpecItem):
    """Whatever decides the exit code and is no planned rule: a budget, a broken cell, or a rule that the run added."""

    def problems(self, report: RunReport) -> list[str]:
        if report.exit_code == 0:
            return []
        unmet = [each for each in report.gate.rules if each.verdict in ("fail", "inconclusive")]
        added = [each for each in unmet if not any(is_same(each, planned) for planned in self.parent.rules)]
        stopped = [report.stop.message] if report.stop and report.stop.cause != "decided" else []
        if unmet and not added and not stopped and report.exit_code in (1, 3):
            return []
        findings = [line for each in added for line in finding(each, report)]
        lines = [*findings, *stopped, *errors(report), f"seatrial run exited {report.exit_code}."]
        return list(dict.fromkeys(lines))


def is_same(a: RuleName, b: RuleName) -> bool:
    return (a.agent, a.rule) == (b.agent, b.rule)


def headline(rule: Rule) -> str:
    return f"{rule.verdict or 'not evaluated'}: {rule.rule}: {rule.detail}"


def finding(rule: Rule, report: Report) -> list[str]:
    lines = [headline(rule)]
    for example in report.examples:
        if is_same(example, rule):
            lines += [f"Trial {example.trial}: {example.reason or 'failed'}", f"  {example.command}"]
            for cause in report.causes:
                if cause.agent == rule.agent and cause.cause == example.cause:
                    lines += [f"Likely cause: {cause.title}. {cause.remedy}", f"  {cause.command}"]
    if rule.verdict == "inconclusive":
        doubts = [each for each in report.diagnostics if rule.rule in each.rules and not each.accepted]
        lines += [f"{each.code}: {each.message} {each.next}" for each in doubts]
        lines += errors(report)
    return lines


def errors(report: Report) -> list[str]:
    return [f"{group.count} errored: {group.reason}\n  {group.command}" for group in report.errors[:MOST_ERRORS]]
