import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { Body } from '../../core/call.ts';
import { pick } from '../../core/random.ts';
import { asksForPage } from './browser-requests.ts';
import { defineFault } from './fault.ts';

export const pageError = defineFault({
  kind: 'page-error',
  options: {
    status: z
      .int()
      .min(400)
      .max(599)
      .optional()
      .describe("The page's status. Default: 500, 502 or 503, at random."),
  },
  appliesTo: asksForPage,
  async inject(_call, _next, { options, random }) {
    const status = options.status ?? pick(random, [500, 502, 503]) ?? 500;
    const title = `${status} ${STATUS_CODES[status] ?? 'Error'}`;
    const page = `<!doctype html><html lang="en"><title>${title}</title><h1>${title}</h1><p>Please try again.</p></html>`;
    return {
      status,
      headers: [
        ['content-type', 'text/html; charset=utf-8'],
        ['content-length', String(page.length)],
        ['cache-control', 'no-store'],
      ],
      body: Body.of(page),
    };
  },
});
