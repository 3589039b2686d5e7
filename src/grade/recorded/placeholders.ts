import type { Json } from '../../core/json.ts';
import { type Placeholder, placeholdersIn } from '../../core/template.ts';
import type { Values } from '../../core/trial.ts';
import type { Check } from '../checks/check.ts';
import type { Secrets } from './secrets.ts';

/** Why a record cannot fill in one of the check's placeholders, if so. The reason can follow "it". */
export function unfilledIn(check: Check, vars: Values, secrets: Secrets): string | undefined {
  return placeholdersIn(check as Json)
    .map((placeholder) => gapFor(placeholder, check, vars, secrets))
    .find(Boolean);
}

function gapFor(
  { type, name }: Placeholder,
  check: Check,
  vars: Values,
  secrets: Secrets,
): string | undefined {
  if (type === 'variable')
    return Object.hasOwn(vars, name) ? undefined : `uses {{${name}}}, which the task does not have`;
  const [owner, key = ''] = name.split(/\.(.*)/s);
  if (owner === 'env')
    return process.env[key] === undefined ? `uses \${${name}}, which is not set` : undefined;
  if (owner === 'secrets') {
    if (secrets.hidden.includes(key)) return `uses \${${name}}, which the record hides`;
    return secrets.values[key] ? undefined : `uses \${${name}}, which has no value`;
  }
  const isPath = name === 'trial.dir' && String(check.file ?? check.wrote).startsWith('${trial.dir}/');
  return isPath || name === 'input' || name === 'spec.dir'
    ? undefined
    : `uses \${${name}}, which only a live trial has`;
}
