import { asText, atPointer, type Json, parseJson } from '../../../core/json.ts';
import type { RecordedReply, Step } from '../../../core/step.ts';

/**
 * Why a model's server turned a call down.
 * - `spent`, `barred`, `key`: the account can make no more calls, so the run stops.
 * - `account`: something about the account or the set-up, which may or may not last.
 * - `busy`: it passes with time.
 * - `request`: the agent's own request, which would be refused again.
 */
export type RefusalCause = 'spent' | 'barred' | 'key' | 'account' | 'busy' | 'request';

type Refusal = Pick<RecordedReply, 'status' | 'body'>;

/** Providers agree on neither statuses nor codes, so this goes by their words. The first row that fits decides. */
const knownForms: readonly (readonly [RefusalCause, RegExp])[] = [
  // Pydantic's errors repeat the request, in which any words may stand.
  ['request', /['"]loc\\?['"]:/],
  // OpenAI and Groq send this as a rate limit, though no wait would help.
  ['request', /Request too large(?!.*Limit 0\b)|request_too_large/],
  ['key', /API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|Incorrect API key/],
  // OpenAI
  [
    'spent',
    /insufficient_quota|billing_(hard_limit|not_active)|credit_balance_exhausted|_(spend|usage)_limit_exceeded/,
  ],
  ['barred', /account_deactivated|access_terminated|unsupported_country_region_territory/],
  // Anthropic
  ['spent', /credit balance is too low|specified (\w+ )?API usage limits|billing_error/],
  // Google
  ['spent', /"quotaId":\s*"[^"]*PerDay|limit: 0\b|BILLING_DISABLED/],
  ['barred', /User location is not supported|CONSUMER_SUSPENDED|SERVICE_DISABLED/],
  // Azure and Bedrock
  ['spent', /Out of call volume quota|exceeds the service quota|INVALID_PAYMENT_INSTRUMENT/],
  ['barred', /use case details have not been submitted|"Operation not allowed"/],
  ['account', /model identifier is invalid|on-demand throughput isn.t supported/],
  // LiteLLM, OpenRouter, Groq, Moonshot and Alibaba
  ['spent', /budget_exceeded|ExceededBudget|Key limit exceeded|exceeded_current_quota_error|Arrearage/],
  ['barred', /organization_restricted/],
  // A limit by the day or longer, in anyone's words.
  ['spent', /(tokens|requests|models)[ -]per[ -](day|week|month)/i],
  ['busy', /(per[ _-]?(sec|min))|exceeded (token|call) rate limit/i],
  ['request', /moderat|flagged|content.?(filter|policy|management)|guardrail/i],
  ['request', /Item with id|previous.(response|interaction)/i],
  [
    'request',
    /invalid_prompt|context.(length|window|size is)|(prompt|input) is too long|validationException/i,
  ],
];

const funds = '(credits?|balance|funds|budget|allowance|(spend|spending|usage|billing) (limit|cap)s?)';

/** For forms that the table lacks. These see only the error's own words, less any that it quotes. */
const generalForms: readonly (readonly [RefusalCause, RegExp])[] = [
  ['request', /\b(thinking|reasoning|token) budget|budget tokens|max (\w+ )?tokens/i],
  [
    'spent',
    new RegExp(
      `\\b(insufficient|no|not enough|out of|exceeded|reached|used)\\b[\\w ]{0,25} ${funds}\\b`,
      'i',
    ),
  ],
  [
    'spent',
    new RegExp(
      `\\b${funds} [\\w ]{0,25}\\b(exceeded|exhausted|reached|depleted|too low|used up|insufficient)`,
      'i',
    ),
  ],
  [
    'spent',
    /\b(daily|weekly|monthly) (\w+ ){0,2}(limit|quota|cap)|payment required|past due|overdue|top up|recharge/i,
  ],
  [
    'barred',
    /\b(account|organi[sz]ation|workspace|project|team|key|subscription|trial)\b.{0,60}\b(suspended|disabled|deactivated|terminated|banned|blocked|revoked|expired)\b/i,
  ],
];

const aboutAccount =
  /\b(account|organi[sz]ation|workspace|tenant|subscription|billing|payment|credits?|quota)\b/i;
const aboutRequest =
  /\b(invalid|unknown|unsupported|missing|required|expected|must|malformed|parameter|schema|too (long|large|many))\b/i;

/** Undefined where neither the words nor the status tell. An error inside a stream has the stream's status. */
export function causeOf({ status, body }: Refusal): RefusalCause | undefined {
  if (status >= 500) return undefined;
  if (status === 402) return 'spent';
  if (status === 413) return 'request';
  const { message, codes } = errorIn(body);
  // A server may repeat the request in its error, and the user's words must not be taken for the server's.
  const words = message.replace(/(?<!\w)(['"`]).*?\1(?!\w)/gs, '').replace(/https?:\S+/g, '');
  const plain = `${words}; ${codes}`.replaceAll('_', ' ');
  const cause =
    knownForms.find(([, form]) => form.test(body))?.[0] ??
    generalForms.find(([, form]) => form.test(plain))?.[0];
  if (status === 401) return cause === 'spent' || cause === 'barred' ? cause : 'key';
  if (cause) return cause;
  if (status === 403) return 'key';
  // Other statuses say enough by themselves, and an error in a stream is more often the server's own.
  if (status !== 400 && status !== 422) return undefined;
  if (aboutRequest.test(words)) return 'request';
  return aboutAccount.test(words) ? 'account' : undefined;
}

export interface UnexplainedRefusal extends Refusal {
  /** What stays the same of it from one trial to the next. */
  form: string;
  /** Whether each of the trial's calls met it. */
  everyCall: boolean;
}

/** The model's last reply in a trial, if that is a refusal which tells of no cause that passes or that lies in the request. */
export function unexplainedRefusal(steps: readonly Step[]): UnexplainedRefusal | undefined {
  const replies = steps.flatMap(({ kind, real, replayed }) =>
    kind === 'model' && real && !replayed ? real : [],
  );
  const last = replies.at(-1);
  if (!last || last.status < 400 || last.status >= 500) return undefined;
  const formOf = ({ status, body }: Refusal): string =>
    `${status} ${errorIn(body).message.replace(/\S*\d\S*/g, '')}`;
  const [form, cause] = [formOf(last), causeOf(last)];
  if (cause === 'busy' || cause === 'request') return undefined;
  const everyCall = replies.every((each) => formOf(each) === form);
  return { status: last.status, body: last.body, form, everyCall };
}

function errorIn(body: string): { message: string; codes: string } {
  const data = parseJson(body);
  const outer = Array.isArray(data) ? data[0] : data;
  const error = atPointer(outer, '/error') ?? outer;
  const at = (field: string): Json | undefined => atPointer(error, `/${field}`);
  const message = at('message') ?? at('detail') ?? (typeof error === 'string' ? error : body);
  return { message: asText(message), codes: [at('type'), at('code')].filter(Boolean).join('; ') };
}
