import type { AgentFailure } from '../core/ending.ts';
import { type Child, describeExit, type Exit } from '../env/sandbox/child.ts';
import type { AgentResult } from './agent-kind.ts';
import { saidSoFar } from './stream.ts';

/** What came of a program's turn. `exit` is undefined if it timed out; `reply` reads the output of one that ended well. */
export function commandResult(
  child: Child,
  exit: Exit | undefined,
  timeoutMs: number,
  reply: () => AgentResult | string,
): AgentResult {
  const stderr = child.takeStderr();
  const failed = (how: AgentFailure, what: string): AgentResult => ({
    ending: 'failed',
    how,
    answer: saidSoFar(child.stdout()),
    ...explained(what, stderr, child),
  });

  if (child.overLimit) return { ending: 'failed', how: 'over-limit', reason: child.overLimit, stderr };
  if (!exit) return failed('timed-out', `timed out after ${timeoutMs / 1000}s`);
  if (exit.type === 'not-started')
    return { ending: 'errored', ...explained(describeExit(exit), stderr, child) };
  if (exit.type === 'killed' || exit.code !== 0) return failed('crashed', describeExit(exit));
  const said = reply();
  if (typeof said === 'string') return failed('bad-reply', said);
  return said.ending === 'failed' ? failed('bad-reply', said.reason) : { ...said, stderr };
}

/** What went wrong, followed by what the sandbox kept from the program, if its log shows that. */
export function explained(
  what: string,
  stderr: string,
  child: Child,
): { reason: string; hint?: string; stderr: string } {
  const hint = child.hint(`${what}\n${stderr}`);
  return { reason: hint ? `${what}. ${hint}` : what, hint, stderr };
}
