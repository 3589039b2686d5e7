import type { HttpRequest } from '../../core/call.ts';
import { isPlainSetting, kindOfValue, secretsInLine, soundsSecret } from '../../core/secrets.ts';
import { escapeRegExp } from '../../core/text.ts';

type Variables = Readonly<Record<string, string>>;

/** A key as a request carried it. `scheme` is what came before it in a header, as in "Bearer ". */
export interface Credential {
  header?: string;
  scheme: string;
  value: string;
}

export function credentialsIn({ headers, path }: HttpRequest): Credential[] {
  const inHeaders = headers
    .filter(([name, text]) => !isPlainSetting(name, text) && !/idempotency|websocket/i.test(name))
    .flatMap(([name, text]): Credential[] => {
      const [, scheme = '', value = ''] = /^(\w+ )?(.*)$/s.exec(text) ?? [];
      const login = /^basic /i.test(scheme) ? Buffer.from(value, 'base64').toString().split(':') : [];
      return [
        { header: name.toLowerCase(), scheme, value },
        ...login.map((part) => ({ scheme: '', value: part })),
      ];
    });
  const inQuery = [...new URLSearchParams(path.split('?')[1])]
    .filter(([name, value]) => !isPlainSetting(name, value))
    .map(([, value]) => ({ scheme: '', value }));
  return [...inHeaders, ...inQuery].filter(({ value }) => isWorthHiding(value));
}

/** What the agent gets in place of a key. Some clients check a key's prefix, such as `rk_test_` or `xoxb-`, so that stays. */
export function standInKey(key = ''): string {
  // Only before a long random run: the first word of a passphrase is no prefix.
  const [prefix = ''] = /^[a-z]{2,5}(?:_(?:test|live)_|[-_])(?=.*[A-Za-z\d]{16})/.exec(key.trim()) ?? [];
  return `${prefix.replace('_live_', '_test_')}seatrial-stand-in`;
}

/** The secrets of a watched run, each with the environment variable that a spec reads it from. */
export class Secrets {
  /** Variables that the spec reads and the user has yet to set. */
  readonly unset = new Set<string>();
  readonly #variables = new Map<string, string | undefined>();
  readonly #invented = new Map<string, string>();

  constructor(env: Variables, command: readonly string[], requests: readonly HttpRequest[]) {
    const found = [
      ...requests.flatMap(credentialsIn).map(({ value }) => value),
      ...secretsInLine(command.join(' '), soundsSecret),
    ];
    for (const value of found.filter(isWorthHiding))
      this.#variables.set(
        value,
        Object.keys(env).find((name) => env[name]?.trim() === value),
      );
    for (const [name, value] of Object.entries(env))
      if (!isPlainSetting(name, value) && isWorthHiding(value)) this.#variables.set(value.trim(), name);
  }

  get values(): string[] {
    return [...this.#variables.keys()];
  }

  /** The variable that holds this value in the user's environment. */
  variableOf(value: string): string | undefined {
    return this.#variables.get(value);
  }

  /** The user's variables whose secret values are in this text. */
  variablesIn(text: string): string[] {
    return [...this.#variables].flatMap(([value, name]) => (name && text.includes(value) ? name : []));
  }

  areIn(text: string): boolean {
    return [...this.#variables.keys()].some((value) => text.includes(value));
  }

  /** A template, with a reference to the environment in place of each secret. */
  hiddenIn(template: string): string {
    const values = [...this.#variables.keys()].sort((a, b) => b.length - a.length);
    if (values.length === 0) return template;
    const any = new RegExp(values.map(escapeRegExp).join('|'), 'g');
    return template.replace(any, (value) => `\${env.${this.#variables.get(value) ?? this.#invent(value)}}`);
  }

  #invent(value: string): string {
    const name = this.#invented.get(value) ?? `AGENT_SECRET_${this.#invented.size + 1}`;
    this.#invented.set(value, name);
    this.unset.add(name);
    return name;
  }
}

/** Only the spec is written, and there a word of six letters is rare enough to be replaced. */
function isWorthHiding(value: string): boolean {
  const kind = kindOfValue(value);
  return kind === 'hideable' || (kind === 'ordinary' && value.trim().length >= 6);
}
