import { withoutHeaders } from '../../core/headers.ts';
import type { Breakage } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { expand } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import { httpProtocol } from '../../protocols/http.ts';
import { modelProtocolFor } from '../../protocols/models/index.ts';
import { Upstream } from '../../protocols/upstream.ts';
import { expandAll } from '../../sandbox/command-line.ts';
import type { StartService } from '../service-kind.ts';

/** A real model. The key is put in here, on the way out, so the agent never holds it. */
export function upstreamModel(
  url: string,
  { apiKey, headers }: { apiKey?: string; headers?: Record<string, string> },
): StartService {
  return async ({ scope }) => {
    const base = new URL(expand(url, scope));
    const key = apiKey && { authorization: `Bearer ${expand(apiKey, scope)}` };
    const upstream = await Upstream.at(base.href, { headers: { ...key, ...expandAll(headers, scope) } });
    return {
      references: { url: base.href },
      endpoint: {
        disposable: true,
        protocolFor: (request) => modelProtocolFor(request) ?? httpProtocol,
        send({ request }, signal) {
          // An upstream with a path of its own already names its version; a bare host takes the agent's.
          const path = base.pathname === '/' ? request.path : request.path.replace(/^\/v1(?=\/)/, '');
          return upstream.send(
            { ...request, path, headers: withoutHeaders(request.headers, ['authorization']) },
            signal,
          );
        },
      },
      breakage,
      stop: () => upstream.close(),
    };
  };
}

/** The upstream is to blame only if its last word was a failure: an agent that got past one had its chance. */
function breakage(steps: readonly Step[]): Breakage | undefined {
  const last = steps.findLast((step) => step.real ?? step.error);
  const reason = last && failureOf(last);
  return reason ? { reason, survivable: true } : undefined;
}

function failureOf({ real, error, kind, completion }: Step): string | undefined {
  if (!real) return `got no reply from its upstream: ${error}`;
  const said = clipped(real.body.trim(), 500);
  if (real.status >= 500 || [401, 402, 403, 404, 408, 429].includes(real.status)) {
    return `got ${real.status} from its upstream\n${said}`;
  }
  return kind === 'model' && real.status < 400 && real.complete && !completion
    ? `got a ${real.status} with no completion in it from its upstream\n${said}`
    : undefined;
}
