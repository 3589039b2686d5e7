import { z } from 'zod';
import { pick } from '../../core/random.ts';
import { defineFault } from './fault.ts';

export const serverError = defineFault({
  kind: 'server-error',
  options: {
    status: z
      .int()
      .min(500)
      .max(599)
      .optional()
      .describe("The reply's status. Default: 500, 502 or 503, at random."),
    inStream: z
      .boolean()
      .optional()
      .describe(
        'For a streamed model call: whether the error comes inside a stream with status 200, which SDKs do not retry. Default: one time in three.',
      ),
  },
  defaultWeight: 3,
  inject: async (call, _next, { options, random }) =>
    call.protocol.serverError?.(call.request, random, options.status, options.inStream) ??
    call.protocol.refusal(options.status ?? pick(random, [500, 502, 503]) ?? 500),
});
