import { InputError } from '../../../core/errors.ts';
import type { Input } from '../files/input.ts';
import { valuesAt } from '../files/json.ts';
import { spansIn } from './read-span.ts';
import type { Span } from './span.ts';

const inScopes = ['scopeSpans', 'scope_spans', 'instrumentationLibrarySpans'];

/** Lists that only a trace export has. Tempo calls its resources `batches`; Tempo's and Jaeger's later APIs wrap OTLP. */
const resources = [
  'resourceSpans',
  'resource_spans',
  'batches',
  'trace.resourceSpans',
  'result.resourceSpans',
];
const logs = ['resourceLogs.*.scopeLogs.*.logRecords.*', 'resource_logs.*.scope_logs.*.log_records.*'];
const otlp = [
  ...resources.flatMap((list) => inScopes.map((scopes) => `${list}.*.${scopes}.*.spans.*`)),
  ...logs,
];

/** Where other exports may have their spans. */
const lists = ['data.*.spans.*', 'traces.*.spans.*', 'spans.*', 'data.*', '*', ''];
const idKeys = [
  'traceId',
  'traceID',
  'trace_id',
  'context.trace_id',
  'spanContext.traceId',
  '_spanContext.traceId',
];

function pathsIn(input: Input): string[] | undefined {
  if (
    [...resources, 'resourceLogs'].some((list) => input.has(list === 'batches' ? 'batches.*.resource' : list))
  )
    return otlp;
  const list = lists.find((path) => {
    const has = (key: string): boolean => input.has(path ? `${path}.${key}` : key);
    // LangSmith's runs have a trace id too, and Braintrust's rows a span id.
    return (
      idKeys.some(has) &&
      ['attributes', 'operationName', 'span_kind', 'traceId'].some(has) &&
      ['name', 'operationName'].some(has) &&
      !has('run_type')
    );
  });
  return list === undefined ? undefined : [list];
}

export function holdsSpans(input: Input): boolean {
  return pathsIn(input) !== undefined;
}

export async function* spansOf(input: Input): AsyncGenerator<Span> {
  const { file } = input;
  const paths = pathsIn(input);
  if (!paths)
    throw (
      input.damage ??
      new InputError('found no spans. Give OTLP JSON, a Tempo or Jaeger export, or a list of spans.', {
        file,
      })
    );
  let position = 0;
  for await (const { value } of valuesAt(input, paths)) {
    position++;
    for (const span of spansIn(value)) {
      if (!span)
        throw new InputError(`span ${position} lacks a trace id or a span id. Fix or remove it.`, { file });
      yield span;
    }
  }
}
