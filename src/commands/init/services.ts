import { isIP } from 'node:net';
import type { JsonObject } from '../../core/json.ts';
import { providers } from '../../env/services/model/providers.ts';
import type { SeenCall } from '../../gateway/proxy/wiretap.ts';
import { cloudService, withoutSignIns } from './clouds.ts';
import { freeHarName } from './recordings.ts';
import { credentialsIn, type Secrets, standInKey } from './secrets.ts';
import { modelVariables, type WatchOptions } from './watch.ts';

/** A service as the watched traffic suggests it. */
export interface DraftService {
  name: string;
  settings: JsonObject & { type: 'model' | 'http' };
  calls: SeenCall[];
  /** The file that its calls are recorded in. */
  har?: string;
  /** What the agent needs in its environment to use it. */
  agentEnv: Record<string, string>;
}

const modelRoute = /\/(chat\/completions|responses|messages|models\/[^/]+:\w+)\/?(\?.*)?$/;

/** One service for each origin that was called. */
export function draftServices(
  calls: readonly SeenCall[],
  { env, dir }: WatchOptions,
  secrets: Secrets,
): DraftService[] {
  const taken = new Set(['env', 'trial', 'spec', 'input', 'mcp']);
  const hosts = new Set<string>();
  // https comes first, so that it wins for a host that was also called over http.
  const origins = [...new Set(withoutSignIns(calls).map(({ origin }) => origin))].sort(
    (a, b) => Number(b.startsWith('https')) - Number(a.startsWith('https')),
  );
  return origins
    .flatMap((origin) => partsOf(calls.filter((call) => call.origin === origin)))
    .flatMap((own) => {
      const origin = own[0]?.origin ?? '';
      const url = new URL(origin);
      const host = hostOf(url);
      const asked = own.find(({ provider }) => provider);
      const isSplit = calls.some((call) => call.origin === origin && !own.includes(call));
      const claims = !own.every(({ byVariable }) => asked && byVariable);
      if (claims && hosts.has(host)) return [];
      if (claims) hosts.add(host);
      const name = unique(asked ? 'llm' : nameOf(url), taken);
      const draft = asked
        ? modelService(asked, env, secrets)
        : httpService(origin, own, freeHarName(name, dir), env, secrets);
      if (claims) draft.settings.host = host;
      const addresses = Object.entries(env).flatMap(([variable, value]) => {
        if (!URL.canParse(value) || new URL(value).origin !== origin) return [];
        // Where the origin is two services, the model's variables are the one's and all others are the other's.
        if (modelVariables.includes(variable) ? asked || isSplit : asked && isSplit) return [];
        const path = value.slice(origin.length);
        const plain = !asked && value.startsWith(origin) && /^[\w/.-]*$/.test(path) && !secrets.areIn(path);
        return [[variable, plain ? `\${${name}.url}${path}` : `\${env.${variable}}`]];
      });
      return {
        name,
        calls: own,
        ...draft,
        agentEnv: { ...Object.fromEntries(addresses), ...draft.agentEnv },
      };
    });
}

/** One origin's calls, by service. A model that is reached through its variable can be kept apart from the rest. */
function partsOf(calls: readonly SeenCall[]): SeenCall[][] {
  const asked = calls.filter(({ provider }) => provider);
  if (asked.length === 0 || !asked.every(({ byVariable }) => byVariable)) return [[...calls]];
  return [true, false]
    .map((way) => calls.filter(({ byVariable }) => byVariable === way))
    .filter(({ length }) => length > 0);
}

type Draft = Pick<DraftService, 'settings' | 'har' | 'agentEnv'>;

function modelService(call: SeenCall, env: WatchOptions['env'], secrets: Secrets): Draft {
  const cloud = cloudService(call, env, secrets);
  if (cloud)
    return { settings: { type: 'model', ...cloud.settings, readOnly: true }, agentEnv: cloud.agentEnv };
  const { origin, request, provider = 'openai' } = call;
  const { keyVariable } = providers[provider];
  const base = request.path.replace(modelRoute, '').replace(/\?.*/s, '');
  const settings: Draft['settings'] = {
    type: 'model',
    provider,
    upstream: secrets.hiddenIn(origin + base),
    readOnly: true,
  };
  const keys = credentialsIn(request);
  if (keys.length === 0) return { settings, agentEnv: {} };
  const known = keys.map(({ value }) => secrets.variableOf(value)).find(Boolean);
  if (!known) secrets.unset.add(keyVariable);
  const variable = known ?? keyVariable;
  return {
    settings: { ...settings, apiKey: `\${env.${variable}}` },
    agentEnv: variable === keyVariable ? {} : { [variable]: standInKey(env[variable]) },
  };
}

/** A recording takes any key, so the agent needs none that is real. A service that gave no reply has nothing to record. */
function httpService(
  origin: string,
  calls: readonly SeenCall[],
  har: string,
  env: WatchOptions['env'],
  secrets: Secrets,
): Draft {
  const variables = calls.flatMap(({ request }) => [
    ...secrets.variablesIn(`${request.path} ${request.headers.join(' ')} ${Buffer.from(request.body)}`),
    ...credentialsIn(request).flatMap(({ value }) => secrets.variableOf(value) ?? []),
  ]);
  const agentEnv = Object.fromEntries(variables.map((variable) => [variable, standInKey(env[variable])]));
  return calls.some(({ reply }) => reply)
    ? { settings: { type: 'http', har }, har, agentEnv }
    : { settings: { type: 'http', url: origin, readOnly: true }, agentEnv };
}

function hostOf({ host, hostname, port, protocol }: URL): string {
  const local = ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
  return local ? `localhost:${port || (protocol === 'https:' ? 443 : 80)}` : host;
}

/** `stripe` for api.stripe.com. */
function nameOf({ hostname }: URL): string {
  const labels = isIP(hostname) ? [] : hostname.split('.').slice(0, -1);
  return (
    labels.findLast((label) => /^[a-z][\w-]{2,}$/.test(label) && !['com', 'org', 'net'].includes(label)) ??
    'api'
  );
}

function unique(stem: string, taken: Set<string>): string {
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}${number}`;
  taken.add(name);
  return name;
}
