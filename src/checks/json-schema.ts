import { type Schema, Validator } from '@cfworker/json-schema';
import { isObject, type Json } from '../core/json.ts';

export function fitsSchema(value: Json, schema: Json): boolean {
  return new Validator(schema as Schema, '2020-12').validate(value).valid;
}

/** A validator ignores what it does not know, so a misspelt keyword would accept everything. */
export function schemaProblem(schema: Json): string | undefined {
  const unknown = Object.keys(isObject(schema) ? schema : {}).find(
    (key) => !/^(\$|x-)/.test(key) && !keywords.has(key),
  );
  if (unknown) return `has "${unknown}", which is not a JSON Schema keyword.`;
  if (!isObject(schema)) return undefined;
  const { properties, items, anyOf, allOf, oneOf } = schema;
  const inner = [...Object.values(isObject(properties) ? properties : {}), items, anyOf, allOf, oneOf].flat();
  return inner.map((part) => schemaProblem(part ?? null)).find(Boolean);
}

const keywords = new Set(
  `type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern format
  items prefixItems additionalItems unevaluatedItems contains maxContains minContains maxItems minItems uniqueItems
  properties patternProperties additionalProperties unevaluatedProperties propertyNames maxProperties minProperties
  required dependentRequired dependentSchemas dependencies allOf anyOf oneOf not if then else definitions title
  description default examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`.split(
    /\s+/,
  ),
);
