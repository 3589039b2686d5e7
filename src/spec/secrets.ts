import { InputError, type Place } from '../core/errors.ts';
import { withoutScheme } from '../core/headers.ts';
import { isObject, type Json } from '../core/json.ts';
import {
  isPlainSetting,
  kindOfValue,
  namesCredential,
  passwordsInUrls,
  type Redact,
  redactor,
  secretsInLine,
  shortestSecret,
  soundsSecret,
} from '../core/secrets.ts';
import { placeholdersIn, tokenize } from '../core/template.ts';
import { listed } from '../core/text.ts';
import { traitsOf } from '../env/services/index.ts';
import { ownModelTraits } from '../env/services/model/own/options.ts';
import type { Spec } from './spec.ts';

interface Candidate {
  value: string;
  /** The name that it goes by, if only that makes it a secret. */
  name?: string;
  /** The environment variable that it comes from, unless it is written in the spec. */
  variable?: string;
}

/** The values that must never be written down. */
export function secretsOf(spec: Spec): string[] {
  const names = new Set([
    ...Object.keys({ ...spec.agents, ...spec.services }),
    ...spec.tasks.map(({ id }) => id),
  ]);
  // Trials are counted by these names, so a short value that is one of them stays.
  const values = candidatesOf(spec)
    .filter((each) => each.value.length >= shortestSecret || (isLikely(each) && !names.has(each.value)))
    .map(({ value }) => value);
  return values.filter((value) => kindOfValue(value) === 'hideable');
}

/** Takes the spec's secrets out of any value. */
export function redactorOf(spec: Spec): Redact {
  return redactor(secretsOf(spec));
}

/** Refuses a password from the environment that cannot be hidden. One written in the spec is there for all to read. */
export function refuseUnhideable(spec: Spec, place: Place): void {
  const variables = candidatesOf(spec).flatMap((each) => {
    const { value, variable = '', name = variable } = each;
    const isCredential = isLikely(each) && (namesCredential(name) || /[_-]pass$/i.test(name));
    return variable && isCredential && kindOfValue(value) === 'ordinary' ? variable : [];
  });
  if (variables.length === 0) return;
  throw new InputError(
    `the secret in ${listed([...new Set(variables)])} is a short word or number, which cannot be told from ordinary text and kept out of the record. Use a value of ${shortestSecret} characters or more. If it guards nothing, write it in the spec in place of the variable.`,
    place,
  );
}

/** A short value may also appear by chance, so it is hidden only if it is unlikely to be an ordinary setting. */
function isLikely({ name, value }: Candidate): boolean {
  return name === undefined || !isPlainSetting(name, value);
}

/**
 * What services declare, any environment variable that the spec reads and whose name sounds like a secret's, any such
 * `env` entry or header, and the credentials in addresses and command lines.
 */
function candidatesOf(spec: Spec): Candidate[] {
  const parts = [
    ...Object.values(spec.agents),
    ...Object.values(spec.services),
    ...Object.values(spec.models ?? {}),
  ] as Json[];
  const options = parts.filter((part) => isObject(part));
  const settings = options.flatMap(({ env, headers }) =>
    [env, headers].flatMap((map) => (isObject(map) ? Object.entries(map) : [])),
  );
  const declared = [
    ...Object.values(spec.secrets),
    ...Object.values(traitsOf(spec.services)).flatMap(({ secrets = [] }) => secrets),
    ...ownModelTraits(spec.models).flatMap(({ secrets }) => secrets),
  ];
  const variables = placeholdersIn(spec as unknown as Json).flatMap(({ name }) => variableOf(name) ?? []);
  const read = variables.map((variable) => ({
    value: process.env[variable] ?? '',
    name: variable,
    variable,
  }));
  const lines = [
    ...options.flatMap(({ command, serve, reset, url, upstream }) => [command, serve, reset, url, upstream]),
    ...settings.map(([, value]) => value),
  ].map((line) => withVariables([line ?? []].flat().join(' ')));
  const written = [
    ...passwordsInUrls(JSON.stringify(parts)).filter((password) => !password.includes('${')),
    ...[...lines, ...read.map(({ value }) => value)].flatMap((line) => secretsInLine(line, namesCredential)),
  ];
  return [
    ...declared.flatMap(candidatesIn),
    ...settings.flatMap(([name, value]) =>
      soundsSecret(name) ? candidatesIn(String(value)).map((each) => ({ ...each, name })) : [],
    ),
    ...read.filter(({ name }) => soundsSecret(name)),
    ...written.map((value) => ({ value })),
  ].flatMap(withInnerValues);
}

/** The secret parts of a template: the variables that it reads, or else its own text, less a scheme such as "Bearer". */
function candidatesIn(template: string): Candidate[] {
  const names = tokenize(template).flatMap((token) => (token.type === 'text' ? [] : token.name));
  if (names.length === 0) return [{ value: withoutScheme(template) }];
  return names
    .flatMap((name) => variableOf(name) ?? [])
    .map((variable) => ({ value: process.env[variable] ?? '', variable }));
}

/** A variable may hold a whole header, of which an agent prints only the token. */
function withInnerValues(candidate: Candidate): Candidate[] {
  const value = candidate.value.trim();
  return [value, withoutScheme(value)].map((each) => ({ ...candidate, value: each }));
}

/** A template with the environment's values filled in. Any other placeholder becomes "$", which starts no secret. */
function withVariables(template: string): string {
  return tokenize(template)
    .map((token) =>
      token.type === 'text' ? token.text : (process.env[variableOf(token.name) ?? ''] ?? ' $ '),
    )
    .join('');
}

function variableOf(reference: string): string | undefined {
  return reference.startsWith('env.') ? reference.slice('env.'.length) : undefined;
}
