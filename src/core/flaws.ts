import { atPointer, isObject, type Json, parseJson } from './json.ts';
import type { Flaw, Said, Tool, ToolCall } from './model.ts';

/** What each flaw is, worded to follow "a reply" or a count of replies. */
export const flawWords: Record<Flaw, string> = {
  'token-cap': 'stopped at the token cap',
  'broken-arguments': 'had arguments that do not parse',
  'missing-argument': 'left out a required argument',
  'duplicate-call': 'made the same call twice',
  'unknown-tool': 'called a tool that does not exist',
  refusal: 'refused',
  'content-filter': 'met a content filter',
  'stalled-stream': 'stalled midway',
};

export function isFlaw(kind: string | null): kind is Flaw {
  return kind !== null && Object.hasOwn(flawWords, kind);
}

/** What is wrong with a finished reply. One that stopped early has only that flaw, since any other follows from it. */
export function flawsIn({ toolCalls, stop }: Said, tools: readonly Tool[]): Flaw[] {
  if (stop) return [stop];
  const tests: [Flaw, (call: ToolCall, at: number) => boolean][] = [
    ['broken-arguments', (call) => hasBrokenArguments(call, tools)],
    ['missing-argument', (call) => lacksArgument(call, tools)],
    // The actions of one batch share an id, and may well repeat, as two clicks do.
    [
      'duplicate-call',
      (call, at) =>
        toolCalls.slice(0, at).some((other) => isSameCall(call, other) && (!call.id || call.id !== other.id)),
    ],
    ['unknown-tool', (call) => listsAllTools(tools) && !isOffered(call, tools)],
  ];
  return tests.flatMap(([flaw, test]) => (toolCalls.some(test) ? flaw : []));
}

export function isSameCall(a: ToolCall, b: ToolCall): boolean {
  return a.name === b.name && JSON.stringify(a.arguments) === JSON.stringify(b.arguments);
}

/** A prompt that lists no tools may have them on the server. */
export function isOffered({ name }: ToolCall, tools: readonly Tool[]): boolean {
  return tools.length === 0 || tools.some((tool) => [name, `${name}_use_preview`].includes(tool.name));
}

/** Text is right only for a tool that takes free text, and then it is no broken object. */
export function hasBrokenArguments(call: ToolCall, tools: readonly Tool[]): boolean {
  if (typeof call.arguments !== 'string' || isObject(parseJson(call.arguments))) return false;
  return atPointer(schemaOf(call, tools), '/type') === 'object' || /^\s*\{\s*"/.test(call.arguments);
}

export function schemaOf({ name }: ToolCall, tools: readonly Tool[]): Json | undefined {
  return tools.find((tool) => tool.name === name)?.parameters;
}

export function requiredArguments(call: ToolCall, tools: readonly Tool[]): string[] {
  const required = atPointer(schemaOf(call, tools), '/required');
  return Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
}

function lacksArgument(call: ToolCall, tools: readonly Tool[]): boolean {
  const given = call.arguments;
  return isObject(given) && requiredArguments(call, tools).some((name) => !Object.hasOwn(given, name));
}

/** A set of tools has no name of its own, and a search for tools finds more than the prompt lists. */
function listsAllTools(tools: readonly Tool[]): boolean {
  return tools.every(({ name }) => name !== '' && !name.startsWith('tool_search'));
}
