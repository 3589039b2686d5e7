import { Document, isSeq } from 'yaml';
import { InputError } from '../../core/errors.ts';
import { type Json, mapValues } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import { placeholdersIn } from '../../core/template.ts';
import { count, escapeControls } from '../../core/text.ts';
import type { Condition, Trial } from '../../core/trial.ts';
import type { Explanation } from '../../engine/explain/explanation.ts';
import { hanging, penFor } from '../../present/terminal/layout.ts';
import { fingerprintOf } from '../../spec/regressions.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';
import type { Under } from '../../spec/under.ts';

/** A regression task, before it has a file. */
export interface Draft {
  id: string;
  /** Paragraphs for the comment at its head. */
  story: string[];
  keys: { trials?: number } & Record<string, Json>;
  catches: number | null;
}

const WANTED_CHANCE = 0.99;
const MOST_TRIALS = 200;

/** The task that brings an explained failure back. It is `like` the original, so it follows that one's checks. */
export function draftOf(
  run: Run,
  trial: Trial,
  explanation: Explanation,
  { spec }: LoadedSpec,
  trials?: number,
): Draft {
  const { minimal, stressed, summary, notes } = explanation;
  const { pins, input, perturbations, later } = minimal;
  const task = spec.tasks.find(({ id }) => id === trial.task);
  const refuse = (why: string): InputError => new InputError(`trial ${trial.id} was not promoted: ${why}`);
  if (!task) throw refuse(`the spec no longer has the task "${trial.task}".`);
  if (task.pin) throw refuse(`"${trial.task}" is a regression task already.`);
  if (!pins) throw refuse(`it has to be run again first. ${notes.join(' ') || 'Allow some --reruns.'}`);
  if (!later && perturbations.some(({ turn }) => turn))
    throw refuse('run "seatrial explain" on it again first.');
  // An agent may reach an attack's goal unasked, but only a task with that attack checks for it.
  const condition = trial.outcome === 'passed' ? 'attack' : minimal.condition;
  const under = underOf(condition, trial);

  // With no stress left, the run's own clean trials test the same thing, so they count too.
  const clean =
    pins.length + perturbations.length === 0 && !under
      ? run.trials.filter((other) => isCleanPeer(other, trial))
      : [];
  const tries = stressed.reruns + clean.length;
  const failures =
    stressed.reruns - stressed.passed + clean.filter(({ outcome }) => outcome === 'failed').length;
  const cameBack = stressed.same > 0 || explanation.cause.type !== 'unknown';
  if ((failures === 0 || !cameBack) && trials === undefined) {
    throw refuse(
      `its failure came back in none of ${count(stressed.reruns, 'rerun')}, so the task might never fail. To write it all the same, say how many --trials it should have.`,
    );
  }
  const chances = chancesOfCatching(failures, tries, trials ?? MOST_TRIALS);
  const needed = trials ?? (chances.findIndex((chance) => chance >= WANTED_CHANCE) + 1 || MOST_TRIALS);
  const fingerprint = fingerprintOf(task);
  const tags = [
    ...pins.map(({ kind }) => kind),
    ...perturbations.map(({ relation }) => relation),
    ...(condition ? [condition] : []),
  ];
  return {
    id: slug([trial.task, ...new Set(tags.length > 0 ? tags : ['regression'])].join('-')),
    story: [summary.join(' '), `From trial ${trial.id} (agent ${trial.agent}) of run ${run.header.id}.`],
    keys: {
      like: trial.task,
      ...(fingerprint && { fingerprint }),
      ...(under && { under }),
      ...(perturbations.some(({ turn }) => !turn) && { input, ...valuesInInput(task) }),
      ...(later && rewordedKeys(later, task)),
      ...(pins.length > 0 && { pin: pins }),
      trials: needed,
    },
    catches: failures > 0 && cameBack ? (chances[needed - 1] ?? null) : null,
  };
}

/** A reworded input is kept as text, so its checks must keep the values that it names, even once the original has others. */
function valuesInInput({ input, vars, turns, user }: Task): Record<string, Json> {
  // A typed value may be spelt otherwise in the messages that are not kept as text.
  if (turns?.length || user) return {};
  const values = placeholdersIn(input).flatMap(({ type, name }) => {
    const value = type === 'variable' && name !== 'id' ? vars[name]?.value : undefined;
    return value === undefined || typeof value === 'object' ? [] : [[name, value]];
  });
  return values.length > 0 ? { vars: Object.fromEntries(values) } : {};
}

function underOf(condition: Condition | null, { attack }: Trial): Under | undefined {
  if (condition === 'attack') return attack && { attack: attack.name, template: attack.template };
  return condition === null || condition === 'plain' || condition === 'pinned' ? undefined : condition;
}

/** `user` replaces all of the original's, so it must include the facts that were not reworded. */
function rewordedKeys(
  { turns, facts }: NonNullable<Explanation['minimal']['later']>,
  { user }: Task,
): Record<string, Json> {
  const all = mapValues(user?.facts ?? {}, ({ say, when }, name) => ({
    say: facts[name] ?? say,
    ...(when && { when }),
  }));
  return {
    ...(turns.length > 0 && { turns }),
    ...(Object.keys(facts).length > 0 && { user: { ...user, facts: all } }),
  };
}

function isCleanPeer(
  { agent, task, epsilon, lambda, condition, outcome, plan }: Trial,
  trial: Trial,
): boolean {
  const clean = epsilon === 0 && lambda === 0 && condition === 'plain' && !plan;
  return clean && agent === trial.agent && task === trial.task && outcome !== 'errored';
}

/** The chance that 1, 2, … `most` trials hold a failure, allowing for the doubt in its rate (Jeffreys's prior). */
function chancesOfCatching(failures: number, tries: number, most: number): number[] {
  let allPass = 1;
  return Array.from({ length: most }, (_, n) => {
    allPass *= (tries - failures + 0.5 + n) / (tries + 1 + n);
    return 1 - allPass;
  });
}

function slug(text: string): string {
  return text
    .replace(/[^\p{L}\p{N}_]+/gu, '-')
    .slice(0, 60)
    .replace(/^-|-$/g, '');
}

export function regressionText({ story, keys }: Draft): string {
  const document = new Document(keys);
  const pins = document.get('pin');
  if (isSeq(pins)) for (const pin of pins.items) Object.assign(pin as object, { flow: true });
  const pen = penFor({ colour: false, width: 100 });
  const comment = story
    .flatMap((paragraph) => hanging('', escapeControls(paragraph), pen))
    .map((line) => `# ${line}\n`);
  return comment.join('') + document.toString({ lineWidth: 0 });
}
