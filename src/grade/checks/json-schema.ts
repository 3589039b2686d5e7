import { type Schema, Validator } from '@cfworker/json-schema';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { runPattern } from '../../core/user-code.ts';

export function fitsSchema(value: Json, schema: Json): boolean {
  const fits = (): boolean => new Validator(schema as Schema, '2020-12').validate(value).valid;
  const text = JSON.stringify(schema);
  // A format is checked with a regular expression too.
  return /"(pattern|patternProperties|format)":/.test(text) ? runPattern(`in ${text}`, fits) : fits();
}

/** A schema and all the schemas inside it. */
export function subschemasOf(schema: Json | undefined): JsonObject[] {
  if (Array.isArray(schema)) return schema.flatMap(subschemasOf);
  if (!isObject(schema)) return [];
  const inner = Object.entries(schema).flatMap(([keyword, value]) => {
    if (/^(properties|patternProperties|dependentSchemas|definitions|\$defs)$/.test(keyword))
      return isObject(value) ? Object.values(value) : [];
    return /^(items|contains|propertyNames|not|if|then|else|(all|any|one)Of|(prefix|additional|unevaluated)(Items|Properties))$/.test(
      keyword,
    )
      ? [value]
      : [];
  });
  return [schema, ...inner.flatMap(subschemasOf)];
}

/** A validator ignores what it does not know, so a misspelt keyword would accept everything, and a misspelt type nothing. */
export function schemaKeywordProblem(schema: JsonObject): string | undefined {
  const unknown = Object.keys(schema).find((key) => !/^(\$|x-)/.test(key) && !keywords.has(key));
  if (unknown) return `has "${unknown}", which is not a JSON Schema keyword.`;
  const types = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
  const [type] = [schema.type ?? []]
    .flat()
    .filter((each) => typeof each !== 'string' || !(types.includes(each) || each.includes('{{')));
  return type === undefined
    ? undefined
    : `has the type ${JSON.stringify(type)}. Use one of ${JSON.stringify(types)}.`;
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
