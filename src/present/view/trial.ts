import type { Alignment } from '../../analysis/causes/align.ts';
import { type CauseName, catalogue } from '../../analysis/causes/catalogue.ts';
import { causesOf } from '../../analysis/causes/groups.ts';
import { nearestPassing } from '../../analysis/causes/nearest.ts';
import type { State } from '../../core/change.ts';
import { InputError } from '../../core/errors.ts';
import { asText } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { Run, RunHeader, RunRecord } from '../../core/run.ts';
import {
  passedIntact,
  type ReadStep,
  type RecordedBody,
  type RecordedReply,
  type RecordedRequest,
  type Step,
} from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';

/** All that the page of a trial shows, but for its first state, which many trials share. */
export interface TrialView {
  trial: Trial;
  /** The input before it was reworded. */
  original: string;
  steps: ShownStep[];
  conversation: StepMessage[];
  /** Why there are no steps, if the trial had some. */
  missing: string | null;
  cause:
    | ((typeof catalogue)[CauseName] & { step: number | null; name: string | null; guessed: boolean })
    | null;
  /** The nearest passing trial, for one that failed. */
  partner: (Alignment & { id: string }) | null;
}

/** What a service held at the start, without the targets that are too large to send to a browser. */
export interface ShownState {
  held: State;
  omitted: string[];
}

/** In characters of JSON, for one service. */
const LARGEST_STATE = 2_000_000;

export async function trialView(
  run: Run,
  trial: Trial,
  read: (header: RunHeader, step: Step) => ReadStep,
): Promise<TrialView> {
  const steps = await unlessDamaged(run.steps(trial));
  if (steps instanceof InputError)
    return viewWithoutSteps(run, trial, `Only its summary is shown: ${steps.message}`);
  const found =
    trial.outcome === 'failed' && steps.length > 0
      ? await unlessDamaged(nearestPassing(run, trial, steps))
      : null;
  const partner =
    found && !(found instanceof InputError)
      ? { id: found.trial.id, pairs: found.pairs, differences: found.differences }
      : null;
  const readable = steps.map((step) => read(run.header, step));
  const [shown, conversation] = [readable.map(shownStep), conversationOf(readable)];
  return { ...viewWithoutSteps(run, trial, null), steps: shown, conversation, partner };
}

function unlessDamaged<Value>(reading: Promise<Value>): Promise<Value | InputError> {
  return reading.catch((error) => (error instanceof InputError ? error : Promise.reject(error)));
}

export function viewWithoutSteps({ trials }: RunRecord, trial: Trial, missing: string | null): TrialView {
  const peers = trials.filter(({ agent, task }) => agent === trial.agent && task === trial.task);
  const reading = causesOf(peers).get(trial.id);
  return {
    trial: { ...trial, plan: undefined },
    original: originalOf(trial, peers),
    steps: [],
    conversation: [],
    missing,
    cause:
      reading && reading.cause !== 'other'
        ? {
            ...catalogue[reading.cause],
            step: reading.step ?? null,
            name: reading.name ?? null,
            guessed: Boolean(reading.guessed),
          }
        : null,
    partner: null,
  };
}

/** From a trial that had the input as written, or else by undoing each relation. */
function originalOf({ input, perturbations, condition }: Trial, peers: readonly Trial[]): string {
  if (perturbations.length === 0) return input;
  const clean = peers.find((peer) => peer.condition === condition && peer.perturbations.length === 0);
  return (
    clean?.input ??
    perturbations.reduceRight(
      (text, { before, after }) => (after ? text.replace(after, () => before) : text),
      input,
    )
  );
}

export function shownState(state: State): ShownState {
  const sizes = Object.entries(state).map(([target, held]) => ({
    target,
    size: JSON.stringify(held).length,
  }));
  let room = LARGEST_STATE;
  const omitted = new Set<string>();
  for (const { target, size } of sizes.sort((a, b) => a.size - b.size)) {
    room -= size;
    if (room < 0) omitted.add(target);
  }
  return {
    held: Object.fromEntries(Object.entries(state).filter(([target]) => !omitted.has(target))),
    omitted: [...omitted],
  };
}

/** `length` is that of the whole body, where only its start is here. */
export type Shown<Part extends RecordedBody> = Part & { length?: number };

/** A step without its prompt, which is in the conversation, and with long bodies cut. */
export interface ShownStep extends Omit<ReadStep, 'protocol' | 'prompt' | 'request' | 'real' | 'delivered'> {
  request: Shown<RecordedRequest> | null;
  real: Shown<RecordedReply> | null;
  /** `real` stands for a reply that passed through unchanged. */
  delivered: Shown<RecordedReply> | null | 'real';
  /** Absent for plain HTTP. A record does not tell whether an MCP client spoke HTTP or stdio. */
  wire?: 'mcp' | 'socket' | 'in-process';
}

/** In characters. A model's request gets less, since the conversation has what it said. */
const [LONGEST_BODY, LONGEST_PROMPT] = [32_000, 4000];

function shownStep(whole: ReadStep): ShownStep {
  const { protocol, prompt, request, real, delivered, ...step } = whole;
  const reply = (part: RecordedReply | null): Shown<RecordedReply> | null =>
    part && cut({ ...part, chunks: undefined }, LONGEST_BODY);
  return {
    ...step,
    request: request && cut(request, prompt ? LONGEST_PROMPT : LONGEST_BODY),
    real: reply(real),
    delivered: passedIntact(whole) ? 'real' : reply(delivered),
    wire: protocol && (protocol === 'postgres' || protocol === 'redis' ? 'socket' : protocol),
  };
}

/** What the agent got, in words; undefined where there is only a body, or nothing. */
export function receivedText({ request, delivered, result, received }: ShownStep): string | undefined {
  return delivered === 'real' || (!request && !delivered) ? result : received;
}

function cut<Part extends RecordedBody>(part: Part, most: number): Shown<Part> {
  const { length } = part.body;
  return length > most ? { ...part, body: part.body.slice(0, most), length } : part;
}

/** A message, with the step at which it first shows. */
export interface StepMessage extends Message {
  step: number;
  /** True on the first message of a prompt that does not carry on from the one before. */
  afresh?: true;
}

/** Every message once. Each prompt repeats the history, so their total size grows with the square of the steps. */
export function conversationOf(steps: readonly ReadStep[]): StepMessage[] {
  if (steps.some(({ prompt }) => prompt)) return fromPrompts(steps);
  return steps.flatMap((step) => (step.kind === 'tool' ? toolReply(step) : messagesIn(step)));
}

function fromPrompts(steps: readonly Step[]): StepMessage[] {
  const said: StepMessage[] = [];
  let history: Message[] = [];
  let asked = 0;
  for (const step of steps) {
    if (!step.prompt) continue;
    const { messages } = step.prompt;
    const firstChanged = history.findIndex((old, i) => !isSame(old, messages[i]));
    const kept = firstChanged < 0 ? history.length : firstChanged;
    for (const [i, message] of messages.slice(kept).entries())
      said.push({ ...message, step: step.index, ...(i === 0 && kept < asked && { afresh: true }) });
    const answer = messagesIn(step);
    said.push(...answer);
    history = [...messages, ...answer];
    asked = messages.length;
  }
  return said;
}

function messagesIn({ index: step, kind, completion, arguments: given }: Step): StepMessage[] {
  if (completion)
    return [{ step, role: 'assistant', content: completion.text, toolCalls: completion.toolCalls }];
  if (kind === 'user') return [{ step, role: 'user', content: asText(given) }];
  return kind === 'reply' ? [{ step, role: 'assistant', content: asText(given) }] : [];
}

/** A reply that was lost is no part of the conversation. */
function toolReply(step: ReadStep): StepMessage[] {
  const { index, name, delivered } = step;
  const shown = shownStep(step);
  const body = delivered && !delivered.encoding && shown.wire !== 'socket' ? delivered.body : undefined;
  const content = receivedText(shown) ?? body;
  return content === undefined ? [] : [{ step: index, role: 'tool', name, content }];
}

function isSame(a: Message, b: Message | undefined): boolean {
  const calls = ({ toolCalls = [] }: Message): string =>
    JSON.stringify(toolCalls.map((call) => [call.name, call.arguments]));
  return a.role === b?.role && a.content === b.content && calls(a) === calls(b);
}
