import { z } from 'zod';
import { asText } from '../core/json.ts';
import { expand } from '../core/template.ts';
import { clipped } from '../core/text.ts';
import { defineCheck } from './check-kind.ts';

export const http = defineCheck({
  subject: 'http',
  options: {
    http: z
      .string()
      .startsWith('/', 'must be a path on the service, starting with "/".')
      .describe('The parsed body of a GET, made past the gateway.'),
  },
  matcher: 'required',
  needs: () => ['get'],
  async observe({ http }, { service, scope }, question) {
    const path = expand(http, scope, encodeURIComponent).replace(/[^!-~]+/g, encodeURI);
    const { status = 0, body = null } = (await service('get', question.service).get?.(path)) ?? {};
    if (status >= 200 && status < 300) return { value: body, holds: true };
    const found = `status ${status}: ${clipped(asText(body), 200)}`;
    if (status !== 404 && status !== 410) throw new Error(`GET ${path} gave ${found}`);
    // A misspelt path looks just like a thing that is not there, unless that is the very question.
    return { value: undefined, holds: false, found, unsure: question.matcher?.name !== 'exists' };
  },
});
