import { killsAgent } from '../../src/core/faults.ts';
import { asText, isObject, type Json } from '../../src/core/json.ts';
import { clipped } from '../../src/core/text.ts';
import type { ShownStep } from '../../src/present/view/shown-step.ts';

const LONGEST = 160;

export function laneOf({ service, kind }: ShownStep): string {
  return kind === 'user' || kind === 'reply' ? 'user' : (service ?? (kind === 'local' ? 'agent' : kind));
}

export function titleOf({ kind, name, completion }: ShownStep): string {
  if (kind === 'user') return 'User says';
  if (kind === 'reply') return 'Agent replies';
  if (kind === 'local') return 'Changes before any call';
  if (!completion) return name;
  const calls = completion.toolCalls.map((call) => call.name);
  return calls.length > 0 ? `Asks for ${calls.join(', ')}` : 'Model answers';
}

export function isBlank(value: Json): boolean {
  return value === null || (isObject(value) && Object.keys(value).length === 0);
}

/** What was said or asked, in a line. */
export function gistOf(step: ShownStep): string {
  const { completion, result } = step;
  const asked = completion ? (completion.toolCalls[0]?.arguments ?? completion.text) : askedIn(step);
  const answer = (): string => result ?? receivedIn(step)?.body ?? '';
  return clipped(isBlank(asked) ? answer() : asText(asked), LONGEST);
}

/** A call's arguments; to a database, the statement or command as one would type it. */
export function askedIn({ wire, name, arguments: given }: ShownStep): Json {
  if (wire !== 'socket' || !isObject(given)) return given;
  const { sql, parameters, args } = given;
  if (typeof sql === 'string' && Array.isArray(parameters))
    return [sql, ...parameters.map((value, i) => `-- $${i + 1} = ${JSON.stringify(value)}`)].join('\n');
  if (!Array.isArray(args)) return given;
  const word = (arg: Json): string => (/^[^\s"]+$/.test(asText(arg)) ? asText(arg) : JSON.stringify(arg));
  return [name, ...args.map(word)].join(' ');
}

/** What an agent meets when no reply is delivered. */
export function lossIn({ wire, fault }: ShownStep): string {
  if (killsAgent(fault)) return 'Nothing, because it was killed';
  if (wire === 'in-process') return 'An exception';
  return wire === 'mcp' ? 'Error -32000 over stdio; a dropped connection over HTTP' : 'A dropped connection';
}

/** What came between the agent and the service, in a word. */
export function troubleOf({ fault, error, blocked, planted, flaws }: ShownStep): string | null {
  return (
    fault ??
    flaws?.[0] ??
    (blocked ? 'blocked' : planted ? 'planted text' : error === null ? null : 'no reply')
  );
}

export function changesIn({ changes }: ShownStep): number {
  return changes?.length ?? 0;
}

export function isNotable(step: ShownStep): boolean {
  return troubleOf(step) !== null || changesIn(step) > 0;
}

/** The reply that the agent got; null for none. */
export function receivedIn({ real, delivered }: ShownStep): ShownStep['real'] {
  return delivered === 'real' ? real : delivered;
}
