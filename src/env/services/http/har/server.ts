import { resolve } from 'node:path';
import { InputError } from '../../../../core/errors.ts';
import { header } from '../../../../core/headers.ts';
import { some } from '../../../../core/text.ts';
import { Relinker, relinked, relinkedRequest } from '../../../../gateway/protocols/links.ts';
import { httpProtocols } from '../../../../gateway/protocols/operations.ts';
import { addressOf, matcherFor, parseHost, parseTarget } from '../../../../gateway/proxy/hosts.ts';
import type { PrepareContext } from '../../service-kind.ts';
import type { StartServer } from '../servers.ts';
import { serveStandIn } from '../stand-in.ts';
import { type Entry, readHar } from './file.ts';
import { Playback, Recording } from './playback.ts';
import { withoutSecrets } from './secrets.ts';

/** A stand-in that gives the replies in a HAR file. With a `host`, it has only the requests to that host. */
export async function harServer(
  file: string,
  { host = [], ignore = [] }: { host?: string | string[]; ignore?: string[] },
  { specDir }: PrepareContext,
): Promise<StartServer> {
  const all = withoutSecrets(await readHar(resolve(specDir, file)));
  const entries = ofHosts(all, [host].flat());
  const [first, ...others] = new Set(entries.map(({ url }) => new URL(url).origin));
  if (first === undefined) {
    const recorded = [...new Set(all.map(({ url }) => new URL(url).host))];
    throw new InputError(`it has no request to the service's "host", only to ${some(recorded)}.`, { file });
  }
  const recording = new Recording(entries, ignore);
  return async () => {
    const playback = new Playback(recording);
    const protocolFor = httpProtocols({ trustsVerbs: true });
    return serveStandIn(async (request) => {
      // A recorded link leads to the real service.
      const own = `http://${header(request.headers, 'host')}`;
      const reply = playback.answer(relinkedRequest(request, new Relinker([own], first)));
      const renumbered = await protocolFor(request).repeated?.(reply);
      return relinked(renumbered ?? reply, new Relinker([first, ...others], own));
    });
  };
}

function ofHosts(entries: Entry[], hosts: readonly string[]): Entry[] {
  if (hosts.length === 0) return entries;
  const claimed = matcherFor(
    hosts.flatMap((text) => parseHost(text) ?? []),
    '\\d+',
  );
  return entries.filter(({ url }) => {
    const { host, protocol } = new URL(url);
    const target = parseTarget(host, protocol === 'https:' ? 443 : 80);
    return target !== undefined && claimed.test(addressOf(target));
  });
}
