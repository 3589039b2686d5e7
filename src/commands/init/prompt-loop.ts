import { type PromptSession, promptIn } from '../../agents/prompt-session.ts';
import { isAsleep } from '../../core/processes.ts';
import { pause } from '../../core/time.ts';

/** What a command that prompts for its input said to one message. */
export interface PromptedReply {
  prompt: string;
  answer: string;
}

const lookEveryMs = 50;
/** How many looks in a row must find a program with nothing to do: before its input, and after it has been typed. */
const restingLooks = { atStart: 6, afterInput: 60 };
/** Where processes cannot be inspected, a program gets this many looks to start up. */
const blindLooks = 60;
/** One that never rests is not kept from its input for longer. If it has shown nothing, such as a spinner, it may still be loading. */
const longestStartMs = { showing: 30_000, silent: 180_000 };
const endingMs = 2000;

/**
 * Gives a command its input in the way that it asks for it. If it comes to rest at a prompt, the input is typed there,
 * and the command is ended at its next prompt. Otherwise this gives undefined, and the command runs on with all its input.
 */
export async function giveInput(
  session: PromptSession,
  input: string,
  calls: readonly { pending: boolean }[],
  signal: AbortSignal,
): Promise<PromptedReply | undefined> {
  const { child } = session;
  const isBusy = (): boolean => calls.some(({ pending }) => pending);
  /** False if the time ran out first. */
  async function rest(looks: number, until: AbortSignal, limitMs = Infinity): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    for (let still = 0; child.running && !until.aborted; ) {
      if (performance.now() > deadline) return false;
      await pause(lookEveryMs, until);
      const asleep = isAsleep(child.process.pid ?? 0);
      still = asleep === false || isBusy() ? 0 : still + 1;
      if (still >= (asleep ? looks : blindLooks)) break;
    }
    return true;
  }

  let rested = await rest(restingLooks.atStart, signal, longestStartMs.showing);
  if (!rested && !child.log && !(await session.text()))
    rested = await rest(restingLooks.atStart, signal, longestStartMs.silent - longestStartMs.showing);
  const shown = child.running ? await session.waitingAt() : undefined;
  // A prompt may hold a count or the time, as in `[2] You>`. What follows its last digit stays the same.
  const prompt = shown && promptIn(shown)?.replace(/^.*\d/, '').trim();
  if (!prompt) return void child.process.stdin?.end(input);

  session.type(input);
  const over = new AbortController();
  const until = AbortSignal.any([signal, over.signal]);
  const callsBefore = calls.length;
  // It may have printed a label, and be reading to the end of its input.
  const stalled = rest(restingLooks.afterInput, until).then(async () => {
    const isStalled =
      !until.aborted && child.running && calls.length === callsBefore && !(await session.text());
    if (isStalled) child.process.stdin?.end();
    return isStalled;
  });
  const again = await session.prompt((text) => (text.endsWith(prompt) ? prompt : undefined), isBusy, until);
  over.abort();
  if (!again) await child.ended;
  // A line that a busy program showed only once was a part of its log.
  const askedOnce = rested && child.exit?.type === 'exited' && child.exit.code === 0;
  if ((await stalled) || !(again || askedOnce)) return undefined;
  const text = await session.text();
  await session.end(endingMs, signal);
  const answer = session.withoutPrompt(text, prompt);
  return { prompt, answer };
}
