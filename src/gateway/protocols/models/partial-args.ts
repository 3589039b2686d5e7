import { isObject, type Json, type JsonObject } from '../../../core/json.ts';
import { objectsAt, textAt } from './fields.ts';

/**
 * Gemini's function calls, whole. Vertex may stream one as several parts: the first has its name, and each may set
 * values at JSON paths in `partialArgs`. Undefined if a path cannot be followed.
 */
export function joinFunctionCalls(parts: readonly JsonObject[]): JsonObject[] | undefined {
  const calls: JsonObject[] = [];
  let open: JsonObject | undefined;
  for (const part of parts) {
    if (!open || part.name) {
      // The part that ends a call may hold nothing.
      if (Object.keys(part).length === 0) continue;
      open = { ...part, args: {} };
      calls.push(open);
    }
    if (part.args) open.args = structuredClone(part.args);
    for (const piece of objectsAt(part, '/partialArgs')) if (!setAt(open.args, piece)) return undefined;
    if (!part.willContinue && !part.partialArgs) open = undefined;
  }
  return calls;
}

/** The segments of a singular path in RFC 9535: `.name`, `[0]` and `['any name']`. */
const segment = /\.([^.[]+)|\[(\d+)\]|\[(['"])((?:\\.|(?!\3).)*)\3\]/gy;

function setAt(root: Json | undefined, piece: JsonObject): boolean {
  const path = textAt(piece, '/jsonPath')?.replace(/^\$/, '') ?? '';
  const found = [...path.matchAll(segment)];
  if (found.length === 0 || found.map(([text]) => text).join('') !== path) return false;
  const keys = found.map(([, name, index, , quoted = '']) =>
    index ? Number(index) : (name ?? quoted.replace(/\\(['"\\])/g, '$1')),
  );
  let holder = root;
  for (const [at, key] of keys.entries()) {
    const fits = Array.isArray(holder) ? typeof key === 'number' && key <= holder.length : isObject(holder);
    if (!fits) return false;
    const old: Json | undefined = Object.getOwnPropertyDescriptor(holder, key)?.value;
    const next = keys[at + 1];
    const value = next === undefined ? grown(old, piece) : (old ?? (typeof next === 'number' ? [] : {}));
    // Not an assignment, since the model may name a key `__proto__`.
    Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
    holder = value;
  }
  return true;
}

/** A string comes in pieces, and any other value whole. */
function grown(old: Json | undefined, { stringValue, numberValue, boolValue }: JsonObject): Json {
  if (typeof stringValue === 'string') return (typeof old === 'string' ? old : '') + stringValue;
  return numberValue ?? boolValue ?? old ?? null;
}
