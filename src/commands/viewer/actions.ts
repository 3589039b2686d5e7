import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { checking } from './check-action.ts';
import { explaining, promoting, replaying } from './rerun-actions.ts';

const requestSchema = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['explain', 'promote']) }),
  z.object({ action: z.literal('replay'), from: z.int() }),
  z.object({ action: z.literal('check'), yaml: z.string() }),
]);

export type ActionRequest = z.infer<typeof requestSchema>;

export interface ActionResult {
  /** What came of it, in a sentence. */
  title: string;
  details: string[];
  /** What it wrote. */
  text?: string;
  /** `run` is a key, where the trial is in another run. */
  links: { text: string; trial: string; run?: string; step?: number }[];
}

export type ActionEvent =
  { progress: { done: number; most: number } } | { result: ActionResult } | { error: string };

/** What a button on a trial's page does. */
export interface Action {
  /** The most that it will spend, in a sentence or two. This runs nothing. */
  budget(): Promise<string>;
  act(hooks: { signal: AbortSignal; onProgress(done: number, most: number): void }): Promise<ActionResult>;
}

export function actionFor(run: Run, trial: Trial, body: string): Action {
  const request = requestSchema.safeParse(parseJson(body)).data;
  if (!request) throw new InputError('the request names no action. Reload the page.');
  if (request.action === 'replay') return replaying(run, trial, request.from);
  if (request.action === 'check') return checking(run, request.yaml);
  return request.action === 'explain' ? explaining(run, trial) : promoting(run, trial);
}
