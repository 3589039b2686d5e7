import { isObject, type Json } from '../../core/json.ts';
import { soundsSecret } from '../../core/secrets.ts';
import { placeholdersIn } from '../../core/template.ts';

const soundsLikeAddress = /url|uri|base|endpoint|upstream|host/i;

/**
 * Does some work with a stand-in for each unset variable that a full replay can do without: keys, and whatever
 * leads to a model or a shared service. Templates read the process's environment, so that is where they go.
 */
export async function withStandIns<Result>(spec: Json, work: () => Promise<Result>): Promise<Result> {
  const { services, models = null } = isObject(spec) ? spec : {};
  const outside = Object.values(isObject(services) ? services : {}).filter(
    (service) =>
      isObject(service) &&
      (service.upstream ?? (['http', 'mcp'].includes(String(service.type)) && service.url)),
  );
  const addresses = variablesIn(
    outside.flatMap((service) => (isObject(service) ? (service.upstream ?? service.url ?? []) : [])),
  );
  const needless = [
    ...variablesIn(spec).filter((name) => soundsSecret(name)),
    ...variablesIn([...outside, models]),
  ];
  const unset = needless.filter((name) => process.env[name] === undefined);
  for (const name of unset) {
    const isAddress = !soundsSecret(name) && (addresses.includes(name) || soundsLikeAddress.test(name));
    process.env[name] = isAddress ? 'http://127.0.0.1:0' : `seatrial-replay-${name}`;
  }
  try {
    return await work();
  } finally {
    for (const name of unset) delete process.env[name];
  }
}

function variablesIn(value: Json): string[] {
  return placeholdersIn(value).flatMap(({ name }) =>
    name.startsWith('env.') ? name.slice('env.'.length) : [],
  );
}
