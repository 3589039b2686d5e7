// The values that a schema demands and nobody gave. They are blank wherever the schema allows, since a made-up name or
// amount would mislead the agent.
import { isObject, type Json, type JsonObject, mapValues } from '../../../../core/json.ts';
import { namingFields } from './resources.ts';
import { listOf, type Schemas, type Shape, snakeCase } from './schemas.ts';

const deepest = 6;
/** The states that a new item may be in, with the likeliest first. `succeeded` is that of a payment which went through. */
const firstStates =
  'requires_payment_method draft open active new created queued placed available succeeded pending'.split(
    ' ',
  );
const blankText: Record<string, string> = {
  uri: 'https://example.invalid/',
  email: 'nobody@example.invalid',
  uuid: '00000000-0000-4000-8000-000000000000',
};

const isCreationTime = (field: string): boolean =>
  /^(created|creation|create)(_(at|on|time|date))?$/.test(snakeCase(field));
export const isUpdateTime = (field: string): boolean =>
  /^(last_)?(updated?|modified)(_(at|on|time|date))?$/.test(snakeCase(field));

/** A time as this shape has one; undefined if it is no time. */
export function timeFor({ type, keywords }: Shape, now: Date): Json | undefined {
  if (type === 'integer' || type === 'number') return Math.floor(now.getTime() / 1000);
  if (type !== 'string') return undefined;
  return keywords.format === 'date' ? now.toISOString().slice(0, 10) : now.toISOString().replace(/\.\d+/, '');
}

/** The object, with every other field that its schema requires, gives a default, or lets be null. */
export function completed(
  schemas: Schemas,
  shape: Shape,
  given: JsonObject,
  now: Date,
  depth = 0,
): JsonObject {
  const added = Object.entries(shape.properties).flatMap(([field, schema]): [string, Json][] => {
    if (Object.hasOwn(given, field)) return [];
    const own = schemas.shapeOf(schema);
    const time = isCreationTime(field) || isUpdateTime(field) ? timeFor(own, now) : undefined;
    const state = /^(status|state)$/.test(field) ? firstStateOf(own) : undefined;
    if (own.keywords.writeOnly) return [];
    if (own.keywords.default !== undefined) return [[field, own.keywords.default]];
    if (time !== undefined) return [[field, time]];
    if (state !== undefined) return [[field, state]];
    if (own.nullable) return [[field, null]];
    const isGiven = shape.required.includes(field) || (own.type === 'array' && !own.keywords.minItems);
    return isGiven ? [[field, blank(schemas, own, now, depth)]] : [];
  });
  return { ...given, ...Object.fromEntries(added) };
}

/** A file that has no `enum` of states may name them in a description or an example. */
function firstStateOf({ type, values, keywords }: Shape): Json | undefined {
  const described =
    type === 'string' ? (String(keywords.description).match(/(?<=[`'"])\w+(?=[`'"])/g) ?? []) : [];
  const states =
    values.length > 0 ? values : [...described, keywords.example ?? listOf(keywords.examples)[0]];
  const [usual] = firstStates.flatMap((first) =>
    states.filter((state) => String(state).toLowerCase() === first),
  );
  return usual ?? values[0];
}

function blank(schemas: Schemas, shape: Shape, now: Date, depth: number): Json {
  const { type, values, keywords } = shape;
  if (values.length > 0) return values[0] ?? null;
  if (type === 'array') return [];
  if (type === 'boolean') return false;
  if (type === 'object') return depth < deepest ? completed(schemas, shape, {}, now, depth + 1) : {};
  if (/^(date|date-time|unix-time)$/.test(String(keywords.format))) return timeFor(shape, now) ?? null;
  if (type === 'integer' || type === 'number') return Math.max(0, Number(keywords.minimum ?? 0));
  if (type !== 'string') return null;
  return blankText[String(keywords.format)] ?? '';
}

/** Fields as the item holds them. A request may name a user or a label, where the item has the whole object. */
export function conformed(schemas: Schemas, shape: Shape, fields: JsonObject, now: Date): JsonObject {
  const conform = (value: Json, own: Shape | undefined): Json => {
    if (!own || value === null || own.choices.length > 1) return value;
    if (Array.isArray(value)) return value.map((item) => conform(item, schemas.shapeOf(own.items)));
    if (isObject(value)) return value;
    if (own.type === 'string' && typeof value === 'number') return String(value);
    const types = typeof value === 'number' ? ['integer', 'number'] : ['string'];
    const field = ['login', 'username', 'number', ...namingFields, 'ref'].find((name) =>
      types.includes(schemas.propertyOf(own, name)?.type ?? ''),
    );
    return field ? completed(schemas, own, { [field]: value }, now) : value;
  };
  return mapValues(fields, (value, field) => conform(value, schemas.propertyOf(shape, field)));
}

/** Whether a field has this value, or a list or an object that it names. */
export function holds(value: Json | undefined, wanted: Json): boolean {
  if (Array.isArray(value)) return value.some((item) => holds(item, wanted));
  if (isObject(value))
    return namingFields.some((field) => !isObject(value[field]) && holds(value[field], wanted));
  return value !== undefined && value !== null && String(value) === String(wanted);
}

/** An error in the shape that the file declares, with the message wherever that shape has room for one. */
export function errorBody(
  schemas: Schemas,
  shape: Shape,
  status: number,
  message: string,
  now: Date,
): JsonObject {
  let isPlaced = false;
  const fill = (outer: Shape, depth: number): JsonObject => {
    const fields = Object.entries(outer.properties).flatMap(([field, schema]): [string, Json][] => {
      const own = schemas.shapeOf(schema);
      if (/^(status|code|status_code)$/.test(snakeCase(field)) && own.type === 'integer')
        return [[field, status]];
      const invalid = own.values.find((value) => /^invalid_request/.test(String(value)));
      if (invalid) return [[field, invalid]];
      if (!/^(message|msg|details?|errors?|title|description)$/.test(field) || own.values.length > 0)
        return [];
      const inner = own.type === 'array' ? schemas.shapeOf(own.items) : own;
      if (inner.type === 'object' && depth > 1) return [];
      isPlaced ||= inner.type !== 'object';
      const value = inner.type === 'object' ? fill(inner, depth + 1) : message;
      return [[field, own.type === 'array' ? [value] : value]];
    });
    return completed(schemas, outer, Object.fromEntries(fields), now);
  };
  const body = fill(shape, 0);
  return isPlaced ? body : { ...body, message };
}
