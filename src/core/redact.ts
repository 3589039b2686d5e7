import { type Json, mapStrings } from './json.ts';
import { escapeRegExp } from './text.ts';

/** A shorter value is a placeholder such as "none", and hiding it would blot out ordinary words. */
const shortestSecret = 8;

export type Redact = <Value>(value: Value) => Value;

/** Hides these secrets in every string of a JSON value, also where a URL or a JSON string has escaped them. */
export function redactor(secrets: readonly string[]): Redact {
  const forms = secrets
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= shortestSecret)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  if (forms.length === 0) return (value) => value;
  const any = new RegExp(forms.map(escapeRegExp).join('|'), 'g');
  return <Value>(value: Value) =>
    mapStrings(value as Json, (text) => text.replace(any, '[redacted]')) as Value;
}
