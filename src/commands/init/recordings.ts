import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isEventStream } from '../../core/headers.ts';
import { type Entry, harText } from '../../env/services/http/har/file.ts';
import { withoutSecrets } from '../../env/services/http/har/secrets.ts';
import { decoded } from '../../gateway/protocols/content.ts';
import type { SeenCall } from '../../gateway/proxy/wiretap.ts';
import type { Secrets } from './secrets.ts';

/** A name for a service's HAR file that nothing in the folder has. */
export function freeHarName(service: string, dir: string): string {
  let name = `${service}.har`;
  for (let number = 2; lstatSync(join(dir, name), { throwIfNoEntry: false }); number++)
    name = `${service}-${number}.har`;
  return name;
}

/** The text of a HAR file for each service that is played back, by the file's name. */
export function recordingsOf(
  services: readonly { har?: string; calls: SeenCall[] }[],
  secrets: Secrets,
): Record<string, string> {
  const recorded = services.flatMap(({ har, calls }) =>
    har ? calls.flatMap(entryOf).map((entry) => ({ har, entry })) : [],
  );
  // All at once, since a token that one service gives out is sent to another.
  const clean = withoutSecrets(
    recorded.map(({ entry }) => entry),
    secrets.values,
  );
  const names = [...new Set(services.flatMap(({ har }) => har ?? []))];
  return Object.fromEntries(
    names.map((name) => [
      name,
      harText(
        clean.filter((_, at) => recorded[at]?.har === name),
        new Date(),
      ),
    ]),
  );
}

function entryOf({ origin, request, reply }: SeenCall): Entry[] {
  if (!reply) return [];
  const { method, path, headers, body } = request;
  return [
    {
      method,
      url: origin + path,
      headers,
      body: decoded(body, headers) ?? Buffer.alloc(0),
      status: reply.status,
      replyHeaders: reply.headers,
      // A stream of events may stay open until the agent exits.
      replyBody:
        reply.body.state === 'complete' || isEventStream(reply.headers)
          ? decoded(reply.body.bytes(), reply.headers)
          : undefined,
    },
  ];
}
