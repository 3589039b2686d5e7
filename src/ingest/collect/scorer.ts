import { signsOf } from '../../analysis/causes/signs.ts';
import { isGraded } from '../../analysis/measure/cells.ts';
import { answered, type Ending } from '../../core/ending.ts';
import { REDACTED } from '../../core/secrets.ts';
import type { Step } from '../../core/step.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { unknownFor } from '../../grade/checks/check.ts';
import { soundsLikeGivingUp } from '../../grade/checks/gave-up.ts';
import { grade } from '../../grade/grade.ts';
import { type Recorded, recordedIn } from '../../grade/recorded/gaps.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';
import { cleanInput } from '../../spec/spec.ts';
import { checksOf } from '../importers/otel/evaluations.ts';
import type { Span } from '../importers/otel/span.ts';
import { type Trace, traceOf } from '../importers/otel/trace.ts';
import { summaryOf } from '../importers/summary.ts';
import { warningOf } from './collected-run.ts';
import type { Scrubber } from './scrub.ts';
import type { StoredTrace, TraceFacts } from './span-store.ts';
import {
  applyCheck,
  digestOf,
  gapIn,
  needsLive,
  needsOf,
  outcomeAfterRedaction,
  type Rule,
  rulesOf,
  usesVariables,
} from './trace-checks.ts';

interface Findings extends Pick<TraceFacts, 'verdicts' | 'gaps' | 'task'> {
  checks: CheckResult[];
}

interface Score {
  trial: Trial;
  steps: Step[];
  facts: TraceFacts;
}

/** Makes a trial of a trace, by the spec's checks and any evaluations that the trace brings. */
export class Scorer {
  readonly #loaded: LoadedSpec | undefined;
  readonly #scrubber: Scrubber;
  readonly #byId = new Map<string | undefined, Task>();
  /** Null where tasks share an input, and so differ in something that a trace does not show. */
  readonly #byInput = new Map<string, Task | null>();
  readonly #routes: boolean;

  constructor(loaded: LoadedSpec | undefined, scrubber: Scrubber) {
    this.#loaded = loaded;
    this.#scrubber = scrubber;
    const tasks = loaded?.spec.tasks ?? [];
    for (const task of tasks) {
      this.#byId.set(task.id, task);
      const input = cleanInput(task).trim();
      if (!task.pin) this.#byInput.set(input, this.#byInput.has(input) ? null : task);
    }
    this.#routes =
      loaded !== undefined &&
      [loaded.spec, ...tasks].flatMap(rulesOf).some((rule) => needsOf(rule, loaded).includes('requests'));
  }

  /**
   * Checks see the `originals`, and all that is returned comes from the redacted spans. `known` is what the run's
   * other traces record. Undefined if there is no agent in the spans, unless their root is missing and they hit a `never`
   * rule: an agent that dies leaves only the requests that it made.
   */
  async score(
    stored: StoredTrace,
    originals: Span[] | undefined,
    known: ReadonlySet<Recorded>,
  ): Promise<Score | undefined> {
    const scope = { routes: this.#routes, agentless: this.#routes };
    const redacted = traceOf(stored.spans, scope);
    if (!redacted) return undefined;
    if (!redacted.hasAgent && redacted.whole)
      return stored.attempt > 0 ? withdrawn(redacted, stored) : undefined;
    const seen = (originals && traceOf(originals, scope)) ?? redacted;
    const recorded = recordedIn(redacted);
    if (redacted.hasRoutes) recorded.push('requests');
    const all = new Set([...known, ...recorded]);
    const { checks, ...found } = await this.#check(seen, redacted, stored, all);
    const isHit =
      redacted.hasRoutes && checks.some(({ role, outcome }) => role === 'never' && outcome === 'failed');
    if (!redacted.hasAgent && !isHit && stored.attempt === 0) return undefined;
    const facts = { ...found, recorded: redacted.hasAgent ? recorded : [] };
    checks.push(...checksOf(redacted.evaluations));

    const { id, answer, crash, whole, steps } = redacted;
    const gaveUp = await this.#gaveUp(seen, all);
    const gap = stored.cut
      ? 'the trace is too large to keep whole'
      : !whole && "the trace's root span has not arrived";
    const failure: Ending = { type: 'crashed', by: 'agent', detail: `ended in an error: ${crash}` };
    const ending: Ending = gap
      ? { type: 'broke', by: 'source', detail: gap }
      : crash === null
        ? answered
        : failure;
    const graded = grade({ ending, checks, gaveUp });
    const reason = found.gaps[0] ? warningOf(found.gaps[0]) : 'No check applies to this trace.';
    const trial: Trial = {
      ...summaryOf({ ...redacted, file: '', task: id, checks, reason }, 1),
      ...{ attempt: stored.attempt + 1, answer, gaveUp },
    };
    // A crash leaves little to check, and must not drop out of the rate for that.
    if (checks.every(({ lacks }) => lacks) && (crash === null || checks.length === 0))
      return { trial, steps, facts };
    const { unscored: _, ...scored } = trial;
    const final = { ...scored, ...graded };
    return { trial: { ...final, signs: signsOf(final, steps) }, steps, facts };
  }

  async #check(
    seen: Trace,
    redacted: Trace,
    earlier: StoredTrace,
    recorded: ReadonlySet<Recorded>,
  ): Promise<Findings> {
    const findings: Findings = { checks: [], gaps: [], verdicts: {}, task: undefined };
    const loaded = this.#loaded;
    if (!loaded) return findings;
    // Without its original, a redacted input cannot be matched to a task, so the earlier match is used.
    const before = seen.input.includes(REDACTED) ? this.#byId.get(earlier.task) : undefined;
    const task = this.#byId.get(seen.task) ?? this.#byInput.get(seen.input.trim()) ?? before;
    findings.task = task?.id;
    const applies = (rule: Rule): boolean =>
      !needsLive(rule, loaded) && (task !== undefined || !usesVariables(rule));
    for (const rule of [...rulesOf(loaded.spec), ...(task ? rulesOf(task) : [])].filter(applies)) {
      const { name } = rule.check;
      const result = await applyCheck(rule, seen, loaded, task);
      const { text } = this.#scrubber;
      const lacking = (reason: string, until?: Recorded): void => {
        findings.gaps.push({ name, until, reason: `it ${reason}` });
        findings.checks.push(unknownFor({ ...result, name, expected: text(result.expected) }, reason));
      };
      // What a `leaked` check lacks is decided below, where a verdict from before redaction may still stand.
      if (result.lacks !== undefined && !('leaked' in rule.check)) {
        lacking(result.lacks);
        continue;
      }
      const outcome = outcomeAfterRedaction(rule, result.outcome, { seen, redacted }, earlier.verdicts[name]);
      // Also for a check that is left out, since a later trace may let this verdict stand.
      findings.verdicts[name] = { read: digestOf(rule, redacted), outcome };
      const gap = gapIn(rule, outcome, seen, recorded, loaded);
      if (gap) {
        lacking(gap.reason, gap.until);
        continue;
      }
      // What a check found may quote the trace, cut anywhere, so the words come from the redacted one.
      const shown = seen === redacted ? result : await applyCheck(rule, redacted, loaded, task);
      const unseen =
        outcome === 'unknown'
          ? 'what it looks at was redacted, and the original is gone'
          : 'text that is now redacted';
      const found = shown.outcome === outcome ? shown.found : unseen;
      const { sought } = shown;
      findings.checks.push({
        name,
        role: rule.role,
        kind: result.kind,
        outcome,
        expected: text(shown.expected),
        found: text(found),
        ...(sought && { sought: sought.map((each) => ({ ...each, name: text(each.name) })) }),
      });
    }
    return findings;
  }

  async #gaveUp(trace: Trace, recorded: ReadonlySet<Recorded>): Promise<boolean | null> {
    const check = this.#loaded?.spec.gaveUp;
    if (!check || !this.#loaded) return soundsLikeGivingUp(trace.answer ?? '');
    const rule: Rule = { check: { ...check, name: 'gaveUp' }, role: 'expect' };
    const result =
      needsLive(rule, this.#loaded) || usesVariables(rule) || (await applyCheck(rule, trace, this.#loaded));
    if (typeof result !== 'object' || !isGraded(result)) return null;
    return gapIn(rule, result.outcome, trace, recorded, this.#loaded) ? null : result.outcome === 'passed';
  }
}

/** For a trace that was scored without its root, once that has come and shown it to be no agent's. */
function withdrawn(trace: Trace, { attempt }: StoredTrace): Score {
  const summary = summaryOf({ ...trace, file: '', task: trace.id, reason: 'It has no agent in it.' }, 1);
  return {
    trial: { ...summary, attempt: attempt + 1 },
    steps: trace.steps,
    facts: { verdicts: {}, task: undefined, gaps: [], recorded: [] },
  };
}
