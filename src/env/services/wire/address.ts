import { createHmac, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { HarnessError } from '../../../core/errors.ts';
import { expand } from '../../../core/template.ts';
import { listed } from '../../../core/text.ts';

/** Where a database is, and who to be there. */
export interface Address {
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
}

export const addressReferences = ['url', 'host', 'port', 'user', 'password', 'database'];

export function referencesTo(scheme: string, address: Address, query = ''): Record<string, string> {
  const { host, port, user, password, database } = address;
  const authority = `${user}:${password}@${host.includes(':') ? `[${host}]` : host}:${port}`;
  const url = `${scheme}://${authority}/${encodeURIComponent(database)}${query}`;
  return { url, host, port: String(port), user, password, database };
}

export function serverSchema(schemes: readonly string[]): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .refine((text) => text.includes('${') || isAddress(text, schemes), `must be ${wanted(schemes)}.`)
    .optional();
}

/** Reads a spec's `server`. An error never repeats it, since it may hold a password. */
export function serverUrl(template: string, schemes: readonly string[]): URL {
  const text = expand(template, { values: {}, references: {} });
  if (!isAddress(text, schemes)) throw new HarnessError(`"server" must be ${wanted(schemes)}.`);
  return new URL(text);
}

export function addressIn(url: URL, defaultPort: number): Address {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || defaultPort),
    user: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
  };
}

function isAddress(text: string, schemes: readonly string[]): boolean {
  const known = schemes.some((scheme) => text.startsWith(`${scheme}://`));
  return known && URL.canParse(text) && new URL(text).hostname !== '';
}

function wanted(schemes: readonly string[]): string {
  const starts = schemes.map((scheme) => `${scheme}://`);
  return `an address with a host that starts with ${listed(starts, 'or')}`;
}

export function newPassword(): string {
  return randomBytes(16).toString('hex');
}

/**
 * The password that an agent gives the gateway. It lasts as long as its slot, because a module agent keeps the
 * one it was first given. The gateway trades it for the trial's own, which the agent never sees.
 */
export function slotPasswords(): (slot: number) => string {
  const key = newPassword();
  return (slot) => createHmac('sha256', key).update(String(slot)).digest('hex').slice(0, 32);
}
