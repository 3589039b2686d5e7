import { hash } from 'node:crypto';
import { signsOf } from '../../analysis/causes/signs.ts';
import { unrecorded } from '../../core/ending.ts';
import { InputError } from '../../core/errors.ts';
import { asText } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { unreadDiagnostics } from '../../core/unread.ts';
import { totalUsage } from '../../core/usage.ts';
import type { Result } from './importer.ts';

export const DEFAULT_AGENT = 'default';

// Shared by every trial that has nothing else to say, since a table may have millions.
const none: never[] = [];
const noFaults = { calls: 0, delivered: 0, followOn: 0 };
const noResources = { durationMs: null, steps: null, modelCalls: null, errors: null, callLatencyMs: null };

/** A result as a trial in the clean cell. */
export function summaryOf(result: Result, repeat: number, threshold?: number): Trial {
  const { task, agent = DEFAULT_AGENT, score, steps = [] } = result;
  const completions = steps.flatMap(({ completion }) => completion ?? []);
  const { outcome, reason, unscored } = gradeOf(result, threshold);
  const counted = steps.length > 0 && {
    steps: steps.length,
    modelCalls: steps.filter(({ kind }) => kind === 'model').length,
  };
  const trial: Trial = {
    id: result.id ?? idOf(agent, task, repeat),
    agent,
    task,
    epsilon: 0,
    lambda: 0,
    condition: 'plain',
    repeat,
    attempt: 1,
    startedAt: result.startedAt ?? null,
    input: result.input ?? asText(steps.find(({ kind }) => kind === 'user')?.arguments ?? ''),
    perturbations: none,
    answer: result.answer ?? completions.findLast(({ toolCalls }) => toolCalls.length === 0)?.text ?? null,
    confidence: result.confidence ?? null,
    gaveUp: false,
    ending:
      outcome === 'errored' && !unscored ? { type: 'broke', by: 'source', detail: reason ?? '' } : unrecorded,
    outcome,
    severity: outcome === 'failed' ? (result.severity ?? null) : null,
    reason,
    violations: none,
    checks: result.checks ?? none,
    faults: none,
    faultCounts: noFaults,
    actions: result.actions === undefined ? actionsIn(steps) : result.actions,
    resources:
      counted || result.resources ? { ...noResources, ...counted, ...result.resources } : noResources,
    usage: result.usage ?? totalUsage(completions.map(({ usage }) => usage)),
    stderr: result.stderr ?? null,
  };
  if (typeof score === 'number' && outcome !== 'errored') trial.score = score;
  if (unscored) trial.unscored = true;
  if (steps.some(({ unread }) => unread)) trial.diagnostics = unreadDiagnostics(steps);
  if (steps.length > 0) trial.signs = signsOf(trial, steps);
  return trial;
}

function idOf(agent: string, task: string, repeat: number): string {
  const whose = agent === DEFAULT_AGENT ? '' : `\0${agent}`;
  return hash('sha256', `${repeat - 1} ${task}${whose}`).slice(0, 12);
}

function actionsIn(steps: readonly Step[]): string[] | null {
  if (steps.length === 0) return null;
  const completions = steps.flatMap(({ completion }) => completion ?? []);
  return completions.flatMap(({ toolCalls }) =>
    toolCalls.length > 0 ? toolCalls.map(({ name }) => name) : 'respond',
  );
}

/** τ-bench's own tolerance for a reward of 1. */
const TOLERANCE = 1e-6;

export const isFull = (score: number): boolean => Math.abs(score - 1) <= TOLERANCE;

/** On a scale such as 1 to 5, nothing says where a pass begins. */
export const isOffScale = (score: number): boolean => score > 1 + TOLERANCE;

type Grade = Pick<Trial, 'outcome' | 'reason' | 'unscored'>;

function gradeOf({ outcome, score, reason, task, file }: Result, threshold: number | undefined): Grade {
  if (outcome === 'errored') return { outcome, reason: reason ?? 'The source records an error.' };
  if (typeof score !== 'number' || (outcome && threshold === undefined)) {
    if (!outcome)
      return { outcome: 'errored', unscored: true, reason: reason ?? 'The source gives it no outcome.' };
    return {
      outcome,
      reason: outcome === 'passed' ? null : (reason ?? 'The source records a failure, and no reason.'),
    };
  }
  if (threshold === undefined && isOffScale(score)) {
    throw new InputError(
      `task "${task}" has a score of ${score}, so scores do not run from 0 to 1. Give the least that passes with --threshold.`,
      { file },
    );
  }
  // A sum such as 0.7 + 0.1 is slightly under 0.8 in floating point.
  if (threshold === undefined ? isFull(score) : score >= threshold - 1e-12)
    return { outcome: 'passed', reason: null };
  return {
    outcome: 'failed',
    reason: reason ?? `The score was ${score}, and a pass needs ${threshold ?? 1}.`,
  };
}
