import { z } from 'zod';
import { isObject, type Json, mapValues } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';
import { expand, expandJson } from '../../core/template.ts';
import { defineCheck } from './check.ts';
import { sameOnWire } from './matchers.ts';
import { passesOnNone, soughtTarget } from './sought.ts';
import { refusePattern } from './target-pattern.ts';

export const redis = defineCheck({
  subject: 'redis',
  options: {
    redis: z
      .string()
      .min(1)
      .describe(
        'Subject: the content of this Redis key. That is text, a list (sorted, for a set), "{ field: value }", "{ member: score }", or "[{ id, fields }]" for a stream. With no matcher, it must exist.',
      ),
  },
  agentMade: true,
  expects: 'exists',
  needs: () => ['keys'],
  reads: () => [],
  async observe({ redis }, { service, scope, steps }, question) {
    const key = expand(redis, scope);
    const content = await service('keys', question.service).read?.(key);
    const sought = passesOnNone(question) ? soughtTarget('key', key, content !== undefined, steps) : [];
    if (content === undefined) {
      await refusePattern({ type: 'key', name: redis, scope }, question, async () => keysLeftBy(steps));
      return { value: undefined, holds: false, found: 'no such key', sought };
    }
    const { name, operand = null } = question.matcher ?? {};
    if (isObject(content) && ['count', 'atLeast', 'atMost'].includes(name ?? ''))
      return { value: Object.entries(content), holds: true, sought };
    const compared = name === 'equals' || name === 'contains';
    const wanted = compared && typeof content !== 'string' ? expandJson(operand, scope) : null;
    return { value: typedLike(content, wanted), holds: true, sought };
  },
});

/** Redis holds only text, so "40" in a hash or a list is 40 where the check asks for that number. */
function typedLike(found: Json, wanted: Json | undefined): Json {
  if (Array.isArray(found)) {
    const candidates = Array.isArray(wanted) ? wanted : [wanted];
    return found.map((item) => candidates.reduce<Json>(typedLike, item));
  }
  if (isObject(found))
    return isObject(wanted) ? mapValues(found, (value, key) => typedLike(value, wanted[key])) : found;
  return (typeof wanted === 'number' || typeof wanted === 'boolean') && sameOnWire(found, wanted)
    ? wanted
    : found;
}

function keysLeftBy(steps: readonly Step[]): string[] {
  const left = new Set<string>();
  for (const change of steps.flatMap(({ changes }) => changes ?? []))
    if (change.type === 'key') left[change.after === null ? 'delete' : 'add'](change.target);
  return [...left];
}
