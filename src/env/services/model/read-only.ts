import type { HttpRequest } from '../../../core/call.ts';
import { HarnessError } from '../../../core/errors.ts';
import { httpProtocol, routeOf } from '../../../gateway/protocols/http.ts';
import { modelApiFor } from '../../../gateway/protocols/models/index.ts';
import { computing, sideCallOf } from '../../../gateway/protocols/models/side-calls.ts';
import type { StartModel } from './providers.ts';

/** Whether a call to a model's server may change something there. One server may hold both a model and the user's own API. */
export function writesBesideModel(request: HttpRequest): boolean {
  if (modelApiFor(request) || sideCallOf(request) || computing.test(routeOf(request))) return false;
  return httpProtocol.read(request).effect === 'write';
}

/** The model, with every such call held back. The first stops the run. */
export function withoutWrites(start: StartModel): StartModel {
  return async (trial) => {
    const service = await start(trial);
    let heldBack: string | undefined;
    return {
      ...service,
      endpoint: {
        ...service.endpoint,
        async send(call, signal) {
          if (!writesBesideModel(call.request)) return service.endpoint.send(call, signal);
          heldBack ??= call.name;
          throw new HarnessError('the service is read-only');
        },
      },
      breakage(steps, turn) {
        if (!heldBack) return service.breakage?.(steps, turn);
        const reason = `has "readOnly: true", so ${heldBack} was not sent. Make sure that every trial may write to its "upstream", and then remove "readOnly"`;
        return { reason, survivable: false, fatal: true };
      },
    };
  };
}
