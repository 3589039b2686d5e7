// What a `called` check looked for and did not find, with anything near it, for the `near-miss` audit.

import { callPattern } from '../../core/call-pattern.ts';
import { asText, atPointer, isObject, type Json, parseJson } from '../../core/json.ts';
import { nearCall } from '../../core/near-name.ts';
import type { Operation } from '../../core/operation.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { callsLike, type FoundCall, sqlOf } from './find-calls.ts';
import { sameOnWire } from './matchers.ts';
import { missed, soughtInData } from './sought.ts';

/** Noted even with nothing near it, since another trial may make the call that was meant. */
export function soughtCall(name: string, steps: readonly Step[]): Sought {
  const offered = callsLike(name, steps).length > 0 ? undefined : toolsOffered(steps);
  if (!offered || offered.some(callPattern(name))) return { type: 'call', name, known: true };
  const made = steps.flatMap((step) =>
    step.kind === 'tool' ? [step.name, step.toolCall?.name ?? step.name] : [],
  );
  const services = new Set(steps.flatMap(({ service }) => service ?? []));
  // A verb alone, such as DROP, names no statement or route that begins with it.
  const withObject = /^[A-Z]+$/.test(name) ? made.find((each) => each.startsWith(`${name} `)) : undefined;
  const near =
    nearCall(name, new Set([...made, ...offered]), [...services]) ??
    withObject ??
    likeCommand(name, steps) ??
    withInnerField(name, steps);
  return { type: 'call', name, known: false, ...(near && { near }) };
}

/** Only the root fields of a GraphQL operation are in its name. This finds one that asks for the field further in. */
function withInnerField(name: string, steps: readonly Step[]): string | undefined {
  const [, type, field] = /(?:^|\s)(query|mutation|subscription) +(\w+)$/i.exec(name) ?? [];
  if (!type) return undefined;
  const asksFor = ({ type: own, arguments: { query } }: Operation): boolean =>
    own === type.toLowerCase() &&
    typeof query === 'string' &&
    new RegExp(`[\\s{,:]${field}\\s*[\\s{},(@](?!\\s*:)`).test(query.replace(/\([^()]*\)/g, '('));
  return steps.find(({ operations }) => operations?.some(asksFor))?.name;
}

/** Redis commands that do the same to a key. */
const sameCommands = [
  ['DEL', 'UNLINK', 'GETDEL'],
  ['SET', 'SETEX', 'PSETEX', 'SETNX', 'GETSET', 'MSET', 'MSETNX'],
  ['GET', 'MGET', 'GETEX', 'GETDEL', 'GETSET'],
  ['HSET', 'HMSET', 'HSETNX'],
  ['FLUSHDB', 'FLUSHALL'],
];

function likeCommand(name: string, steps: readonly Step[]): string | undefined {
  const [command = ''] = name.split(' ');
  const alike = sameCommands
    .flatMap((group) => (group.includes(command) ? group : []))
    .map((other) => name.replace(command, other));
  return [...alike, ...(command === 'DEL' ? ['FLUSHDB', 'FLUSHALL'] : [])].find(
    (other) => callsLike(other, steps).length > 0,
  );
}

/** For the `with` of a check on `route`, given the calls that were `made` to it. */
export function soughtArguments(
  route: string,
  wanted: Json,
  made: readonly FoundCall[],
  steps: readonly Step[],
): Sought[] {
  const sent = made.map((call) => call.arguments);
  return [
    ...soughtInData(wanted, sent, steps, 'argument'),
    ...soughtInPath(route, wanted, made),
    ...soughtInHeaders(wanted, made),
    ...soughtInStatements(wanted, made),
  ];
}

/** A route's parameter is part of the call's name, so `with` does not find it among the arguments. */
function soughtInPath(route: string, wanted: Json, calls: readonly FoundCall[]): Sought[] {
  const parameters: string[] = route.match(/(?<=\/:|[/][{[<](\w+:)?)\w+\b(?!:)/g) ?? [];
  const segments = calls.flatMap(({ step }) => step.name.split('/').slice(1));
  return Object.entries(isObject(wanted) ? wanted : {})
    .filter(([key, value]) => parameters.includes(key) || segments.includes(asText(value)))
    .filter(
      ([key]) => calls.length > 0 && !calls.some((call) => isObject(call.arguments) && key in call.arguments),
    )
    .flatMap(([key]) => missed('argument', key, `${route}, with the value of ${key} in the path`));
}

/** Nor are a request's headers among its arguments. */
function soughtInHeaders(wanted: Json, calls: readonly FoundCall[]): Sought[] {
  const headers = calls.flatMap(({ step }) => step.request?.headers ?? []);
  // An argument may well be called `host` or `accept`, so such a name counts only with the header's value.
  const isHeader = ([key, value]: [string, Json]): boolean =>
    headers.some(
      ([name, text]) =>
        name.toLowerCase() === key.toLowerCase() &&
        (/-|^authorization$/i.test(key) || sameOnWire(text, value)),
    );
  return Object.entries(isObject(wanted) ? wanted : {})
    .filter(([key]) => !calls.some((call) => isObject(call.arguments) && key in call.arguments))
    .filter(([key, value]) => (/^headers?$/.test(key) ? headers.length > 0 : isHeader([key, value])))
    .flatMap(([key]) => missed('argument', key, 'a header, which only a module check can read'));
}

/** Nor are the columns of a SQL statement. */
function soughtInStatements(wanted: Json, calls: readonly FoundCall[]): Sought[] {
  if (calls.length === 0 || calls.some(({ step }) => sqlOf(step) === undefined)) return [];
  return Object.keys(isObject(wanted) ? wanted : {})
    .filter((key) => key !== 'sql' && key !== 'parameters')
    .flatMap((key) => missed('argument', key, 'a column, which "wrote" and "sql" checks can read'));
}

/** The names of the tools that a model was told of, or that an MCP server listed. */
function toolsOffered(steps: readonly Step[]): string[] {
  const names = steps.flatMap(({ kind, name, prompt, real }) =>
    kind === 'session' && name === 'tools/list' && real
      ? listedIn(real.body)
      : (prompt?.tools.map((tool) => tool.name) ?? []),
  );
  return [...new Set(names)];
}

/** The reply is JSON, or an event stream of it. */
function listedIn(body: string): string[] {
  const texts = body.trimStart().startsWith('{') ? [body] : (body.match(/(?<=^data:).*/gm) ?? []);
  return texts
    .flatMap((text) => atPointer(parseJson(text), '/result/tools') ?? [])
    .flatMap((tool) => (isObject(tool) && typeof tool.name === 'string' ? tool.name : []));
}
