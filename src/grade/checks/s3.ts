import { z } from 'zod';
import { expand } from '../../core/template.ts';
import { defineCheck } from './check.ts';
import { passesOnNone, soughtTarget } from './sought.ts';

export const s3 = defineCheck({
  subject: 's3',
  options: {
    s3: z
      .string()
      .min(1)
      .describe('Subject: the content of the S3 object with this key. With no matcher, it must exist.'),
  },
  agentMade: true,
  expects: 'exists',
  needs: () => ['objects'],
  problems: ({ s3: key }) =>
    /^s3:\/\/|\*/.test(key)
      ? [{ path: ['s3'], message: 'must be one key, with no bucket and no "*". For a pattern, use "wrote".' }]
      : [],
  reads: () => [],
  async observe({ s3: template }, { service, scope, steps }, question) {
    const key = expand(template, scope);
    const value = await service('objects', question.service).read?.(key);
    const sought = passesOnNone(question) ? soughtTarget('object', key, value !== undefined, steps) : [];
    return value === undefined
      ? { value, sought, holds: false, found: 'no such object' }
      : { value, sought, holds: true };
  },
});
