import { namePatterns } from '../../analysis/causes/masking.ts';
import type { Narrowing, Pin } from '../../core/faults.ts';
import { isObject } from '../../core/json.ts';
import { argumentsByPath, pinPattern } from '../../core/pin.ts';
import type { Step } from '../../core/step.ts';

/** Arguments that choose the operation, where one route or tool serves many, as in GraphQL and JSON-RPC. */
const SELECTORS = ['operationName', 'operation', 'method', 'action'];
/** Values that may differ in the next trial: dates, times, short hashes, and a spec's placeholders. */
const PASSING = /\d{4}-\d\d-\d\d(T[\d:.]+Z?)?|(?=[a-f]*\d)[\da-f]{6,}|\[redacted\]|\$\{|\{\{/gi;
/** Enough to tell a transaction from another, and still fit on a line. */
const MOST_WRITES = 8;
const MOST_VALUES = 6;
/** The first words of a statement or a sentence say what kind it is. A fix is likely to change the rest. */
const OPENING = /^\s*(\S+\s+){2}[^\s(]+|^.{60}/s;

/** Evidence of which arguments stay the same between trials: the task's input, and the steps of its other trials. */
export interface Precedent {
  input: string;
  peers: readonly (readonly Step[])[];
}

/**
 * What tells a step from others of its name. With only the name, a pin would move to any such call that the agent
 * later comes to make first, and its task would pass with the bug still there.
 */
export function narrowingOf(step: Step, steps: readonly Step[], precedent: Precedent): Narrowing {
  if (step.kind !== 'tool') return {};
  const patternOf = namePatterns(steps);
  const lasting = (text: string): string => patternOf(text).replace(PASSING, '*');
  const unnamed = (step.commits ?? []).filter((write) => !step.name.split('; ').includes(write));
  const commits = [...new Set(unnamed.map(lasting))].slice(0, MOST_WRITES);

  const given = isObject(step.arguments) ? step.arguments : {};
  // Beside Redis's `args` or S3's `bucket`, a key says what is written. Elsewhere it may be new with each call.
  const hasKey = 'args' in given || 'bucket' in given;
  const fields = [...SELECTORS, ...(hasKey ? ['key'] : [])].flatMap((field) => {
    const value = given[field];
    if (typeof value !== 'string' || (SELECTORS.includes(field) && !/^[\w./-]+$/.test(value))) return [];
    return lasting(value) === '*' ? [] : [[field, lasting(value)] as const];
  });
  const known = {
    ...(commits.length > 0 && { commits }),
    ...(fields.length > 0 && { with: Object.fromEntries(fields) }),
  };
  if (hasKey || commits.length > 0) return known;

  const pin = { kind: '', service: step.service ?? '', name: patternOf(step.name), occurrence: 1 };
  const { names, values } = lastingArguments(step, pin, lasting, precedent);
  const narrowed = {
    ...(values.length + fields.length > 0 && { with: Object.fromEntries([...fields, ...values]) }),
    arguments: names,
  };
  // Calls with more arguments that the agent already makes first are known not to be this one.
  const own = argumentsByPath(step.arguments);
  const earlier = steps.slice(0, steps.indexOf(step)).filter(pinPattern({ ...pin, ...narrowed }));
  const without = new Set(
    earlier.flatMap((other) => [...argumentsByPath(other.arguments).keys()].filter((path) => !own.has(path))),
  );
  return { ...narrowed, ...(without.size > 0 && { without: [...without] }) };
}

/** The arguments that every other trial's call had too, and their values where those were alike. */
function lastingArguments(
  step: Step,
  pin: Pin,
  lasting: (text: string) => string,
  { input, peers }: Precedent,
): { names: string[]; values: (readonly [string, string])[] } {
  const theirs = peers.map((steps) => steps.filter(pinPattern(pin))).filter(({ length }) => length > 0);
  const recurs = (narrowing: Narrowing): boolean =>
    theirs.every((calls) => calls.some(pinPattern({ ...pin, ...narrowing })));
  const kept = [...argumentsByPath(step.arguments)].filter(([path]) => recurs({ arguments: [path] }));
  const values = kept.flatMap(([path, value]) => {
    if (typeof value === 'object') return [];
    const text = String(value);
    const [opening = text] = OPENING.exec(text) ?? [];
    const pattern = lasting(opening === text ? text : `${opening}*`);
    const lasts =
      theirs.length > 0
        ? recurs({ with: { [path]: pattern } })
        : typeof value === 'boolean' || input.includes(text);
    return lasts && /[^*]/.test(pattern) ? [[path, pattern] as const] : [];
  });
  return { names: kept.map(([path]) => path), values: values.slice(0, MOST_VALUES) };
}

/** Warns of each pin that relies on its count alone, because the calls differ only in values that change between trials. */
export function loosePins(pins: readonly Pin[], steps: readonly Step[]): string[] {
  const tools = steps.filter(({ kind }) => kind === 'tool');
  const isLoose = (pin: Pin): boolean =>
    new Set(tools.filter(pinPattern(pin)).map((step) => JSON.stringify([step.name, step.arguments]))).size >
    1;
  return [...new Set(pins.filter(isLoose).map(({ name }) => name))].map(
    (name) =>
      `The trial made different calls like ${name}. If the agent comes to make them in another order, the pin moves and this task may pass wrongly. To hold it, add "with: { ARGUMENT: VALUE }" to the pin, and count its occurrence among the calls that fit.`,
  );
}
