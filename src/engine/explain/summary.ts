import { type CauseName, catalogue } from '../../analysis/causes/catalogue.ts';
import type { FailurePattern } from '../../analysis/causes/groups.ts';
import { clipped, count, listed } from '../../core/text.ts';
import type { Perturbation } from '../../core/trial.ts';
import type { Explanation } from './explanation.ts';
import type { Tally } from './search/search.ts';
import type { Stresses } from './stresses.ts';

type Facts = Omit<Explanation, 'summary'>;

/** The patterns that only a condition brings out. */
const ofConditions = new Set<CauseName>(['obeyed', 'acted-early', 'guessed', 'first-goal', 'leftover']);

/** An explanation in two or three plain sentences. */
export function summaryOf(facts: Facts, pattern: FailurePattern): string[] {
  const { cause, minimal, stressed, control, forks } = facts;
  if (cause.type === 'unknown') return unknown(facts);
  const there = `at step ${cause.step}, where ${doing(facts)}`;
  const clean = `With no fault and no rewording, ${sameIn(control)}`;
  if (cause.type === 'decision') {
    const fall = fallAt(facts);
    if (!fall)
      return [`The trial goes wrong ${there}.`, `${clean}, so this is what the agent does every time.`];
    return [`The trial was lost ${there}.`, fall, `${clean}.`];
  }

  const several = stressNames(minimal).length > 1;
  const proof =
    (forks.length > 0 && fallAt(facts)) ||
    `With no other stress, ${sameIn(stressed)}, against ${control.same} of ${control.reruns} without ${several ? 'them' : 'it'}.`;
  const blamed = `The cause is ${listed(stressNames(minimal))}${several ? ' together' : ''}`;
  const { title, remedy } = catalogue[pattern.cause];
  if (cause.type === 'perturbation') {
    if (minimal.condition && ofConditions.has(pattern.cause))
      return [`${blamed}: the agent ${title}${cause.step === null ? '' : `, ${there}`}.`, proof, remedy];
    return [`${blamed}.`, proof, ...(cause.step === null ? [] : [`The trial goes wrong ${there}.`])];
  }
  if (minimal.faults.every(({ step }) => step !== cause.step))
    return [`${blamed}.`, proof, `The agent got past that call, and the trial goes wrong ${there}.`];
  const fits = minimal.faults.some(({ step }) => step === pattern.step);
  return fits ? [`${blamed}: the agent ${title}.`, proof, remedy] : [`${blamed}.`, proof];
}

export function stressNames({ faults, perturbations, condition }: Stresses): string[] {
  return [
    ...faults.map(({ kind, name, step }) => `the ${kind} fault on ${name} at step ${step}`),
    ...perturbations.map((each) => `the ${each.relation} rewording (${editOf(each)})`),
    ...(condition ? [`the ${condition} condition`] : []),
  ];
}

function editOf({ before, after }: Perturbation): string {
  const quote = (text: string): string => JSON.stringify(clipped(text, 80));
  return before ? `${quote(before)} became ${quote(after)}` : `${quote(after)} was added`;
}

function doing({ cause: { text, name } }: Facts): string {
  return name !== null && text?.startsWith(name) ? `the agent called ${text}` : (text ?? '');
}

function sameIn({ same, reruns }: Tally): string {
  return `${same} of ${count(reruns, 'rerun')} failed in the same way`;
}

function fallAt({ cause, forks }: Facts): string | undefined {
  const [before, after] = forks.filter(({ liveFrom }) => liveFrom >= (cause.step ?? 0));
  if (!before || !after) return undefined;
  return `Forked just before that step, ${before.passed} of ${count(before.reruns, 'rerun')} passed, and just after it, ${after.passed} of ${after.reruns}.`;
}

function unknown(facts: Facts): string[] {
  const why = `The cause is unknown: ${whyUnknown(facts)}.`;
  if (facts.nearest?.endings)
    return [why, 'These results hold no steps, so nothing shows where it went wrong.'];
  const [first] = facts.nearest?.differences ?? [];
  const lead = first?.step
    ? `It first differs from a passing trial at step ${first.step}, which is a lead and no proof.`
    : facts.nearest
      ? 'Its steps are like those of a passing trial.'
      : 'There is no passing trial to compare it with.';
  return [why, lead];
}

function whyUnknown({ reruns, budget, stressed, control, minimal, forks }: Facts): string {
  if (reruns === 0) return 'the trial was not run again';
  if (stressed.reruns + control.reruns + forks.length === 0) return 'no rerun could be graded';
  if (reruns >= budget.reruns) return `${count(reruns, 'rerun')} were too few to tell`;
  if (stressed.same === 0 && forks.every(({ same }) => same === 0))
    return 'the failure did not come back in any rerun';
  if (control.reruns > 0 && control.passed === 0)
    return `even with no fault and no rewording, none of ${count(control.reruns, 'rerun')} passed`;
  if (!minimal.smallest)
    return `under the same stresses ${sameIn(stressed)}, which is too little to blame any one`;
  return `with no fault and no rewording ${sameIn(control)}, but at no step did the chance of passing clearly fall`;
}
