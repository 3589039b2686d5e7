import { InputError } from '../../core/errors.ts';
import { durationSchema, milliseconds } from '../../core/time.ts';
import type { SpecInput } from '../../spec/schema.ts';

export interface CollectOptions {
  /** Default: the spec in the working folder, if there is one. */
  spec?: string | SpecInput | undefined;
  /** Default: `.seatrial/production` beside the spec. A collected run that is there already is added to. */
  out?: string | undefined;
  /** Default: 127.0.0.1. Any but a loopback address needs a token. */
  host?: string | undefined;
  /** Default: 4318, where the SDKs send. 0 takes a free one. */
  port?: number | undefined;
  /** Default: `SEATRIAL_COLLECT_TOKEN`. */
  token?: string | undefined;
  /** The share of traces to keep. Default: 1. */
  sample?: number | undefined;
  /** Regular expressions for more text to hide. */
  redact?: string[] | undefined;
  /** How long a trace that has its root must be quiet before it is scored. Default: 2s. */
  settle?: string | undefined;
  /** The same for one whose root has not come. Default: 1m. */
  wait?: string | undefined;
  /** With this many traces yet to be scored, senders are told to try again. Default: 10,000. */
  maxPending?: number | undefined;
  /** Files of traces to score, in place of listening. */
  from?: string[] | undefined;
  /** The run whose pass rate the alarm watches for. Default: the latest, if there is one. */
  baseline?: string | undefined;
  /** Told of an alarm, and of requests that were turned away. */
  onWarning?(warning: string): void;
}

export interface Settings {
  host: string;
  port: number;
  token: string | undefined;
  sample: number;
  settleMs: number;
  waitMs: number;
  maxPending: number;
}

export function settingsOf(options: CollectOptions): Settings {
  const {
    host = '127.0.0.1',
    port = 4318,
    sample = 1,
    maxPending = 10_000,
    settle = '2s',
    wait = '1m',
  } = options;
  const token = (options.token ?? process.env.SEATRIAL_COLLECT_TOKEN)?.trim() || undefined;
  const problems = [
    !/^(localhost|::1|127(\.\d{1,3}){3})$/.test(host) &&
      !token &&
      `others can reach ${host || 'every address'}, so it needs a token. Set SEATRIAL_COLLECT_TOKEN, and have senders give "Authorization: Bearer TOKEN".`,
    !(Number.isInteger(port) && port >= 0 && port < 65_536) &&
      '--port must be a whole number from 0 to 65535.',
    !(sample > 0 && sample <= 1) &&
      '--sample must be above 0 and at most 1, as in 0.1 for a tenth of the traces.',
    !(Number.isInteger(maxPending) && maxPending > 0) && '--max-pending must be a whole number above 0.',
    ...Object.entries({ settle, wait }).map(([name, time]) => {
      const message = durationSchema.safeParse(time).error?.issues[0]?.message;
      return message && `--${name} ${message}`;
    }),
  ].filter(Boolean);
  if (problems.length > 0) throw new InputError(problems.join('\n'));
  return {
    host,
    port,
    token,
    sample,
    maxPending,
    settleMs: milliseconds(settle),
    waitMs: milliseconds(wait),
  };
}
