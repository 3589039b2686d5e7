import type { JsonObject } from '../../../core/json.ts';
import type { CheckResult } from '../../../core/trial.ts';
import { listAt, numberOf, type Span, textOf } from './span.ts';
import { roleOf } from './tree.ts';

/** What someone else's evaluator made of a trace. */
export interface Evaluation {
  name: string;
  /** Undefined unless its label is a plain pass or fail. A score alone has no known scale or direction. */
  passed: boolean | undefined;
  score: number | undefined;
  explanation: string | undefined;
  /** Why the evaluator broke, if it did. */
  error?: string | undefined;
}

const openInference = ['evaluation', 'annotation'].flatMap((word) =>
  ['', 'trace.'].map((scope) => ({ list: `${scope}${word}s`, word })),
);

export function evaluationsOf(span: Span): Evaluation[] {
  const { attributes, events } = span;
  const conventional = [attributes, ...events.map((event) => event.attributes)].flatMap((record) => {
    const given = read(record, 'gen_ai.evaluation.', 'score.label', 'score.value');
    const [name, error] = [textOf(record, 'gen_ai.evaluation.name'), textOf(record, 'error.type')];
    // On a span that was graded, the error is the span's own.
    return name && error && (record !== attributes || given.length === 0) ? [broken(name, error)] : given;
  });
  const listed = openInference.flatMap(({ list, word }) =>
    listAt(attributes, list).flatMap((item) => read(item, `${word}.`, 'label', 'score')),
  );
  const test = read({ name: 'test', ...attributes }, '', 'test.case.result.status', '');
  const all = [...conventional, ...listed, ...test];
  return all.length === 0 && span.error && roleOf(span) === 'judge' ? [broken(span.name, span.error)] : all;
}

function broken(name: string, error: string): Evaluation {
  return { name, passed: undefined, score: undefined, explanation: undefined, error };
}

function read(record: JsonObject, prefix: string, labelKey: string, scoreKey: string): Evaluation[] {
  const [label, score] = [textOf(record, prefix + labelKey), numberOf(record, prefix + scoreKey)];
  if (label === undefined && score === undefined) return [];
  const [name = 'evaluation', explanation] = ['name', 'explanation'].map((key) =>
    textOf(record, prefix + key),
  );
  if (/^error(ed)?$/i.test(label ?? '')) return [broken(name, explanation ?? 'it is labelled as an error')];
  const passed = /^(pass(ed)?|correct|success(ful)?)$/i.test(label ?? '');
  const failed = /^(fail(ed|ure)?|incorrect)$/i.test(label ?? '');
  return [
    {
      name,
      passed: passed || failed ? passed : undefined,
      score,
      explanation,
    },
  ];
}

/** Those that give a verdict, one for each name. Where an evaluator judged several spans, a failure stands, and then an error. */
export function checksOf(evaluations: readonly Evaluation[]): CheckResult[] {
  const checks = new Map<string, CheckResult>();
  for (const { name, passed, explanation, error } of evaluations) {
    const earlier = checks.get(name)?.outcome;
    if ((passed ?? error) === undefined || earlier === 'failed' || (earlier && passed)) continue;
    const outcome = error ? 'errored' : passed ? 'passed' : 'failed';
    const found = error ?? explanation ?? `that it ${outcome}`;
    checks.set(name, {
      name: `evaluation ${name}`,
      role: 'expect',
      kind: 'source',
      outcome,
      expected: `the evaluation "${name}" to pass`,
      found,
    });
  }
  return [...checks.values()];
}
