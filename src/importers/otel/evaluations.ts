import type { JsonObject } from '../../core/json.ts';
import type { CheckResult } from '../../core/trial.ts';
import { listAt, numberOf, type Span, textOf } from './span.ts';

/** What someone else's evaluator made of a trace. */
export interface Evaluation {
  name: string;
  /** Undefined unless its label is a plain pass or fail. A score alone has no known scale or direction. */
  passed: boolean | undefined;
  score: number | undefined;
  explanation: string | undefined;
}

const openInference = ['evaluation', 'annotation'].flatMap((word) =>
  ['', 'trace.'].map((scope) => ({ list: `${scope}${word}s`, word })),
);

export function evaluationsOf({ attributes, events }: Span): Evaluation[] {
  const conventional = [attributes, ...events.map((event) => event.attributes)].flatMap((record) =>
    read(record, 'gen_ai.evaluation.', 'score.label', 'score.value'),
  );
  const listed = openInference.flatMap(({ list, word }) =>
    listAt(attributes, list).flatMap((item) => read(item, `${word}.`, 'label', 'score')),
  );
  const test = read({ name: 'test', ...attributes }, '', 'test.case.result.status', '');
  return [...conventional, ...listed, ...test];
}

function read(record: JsonObject, prefix: string, labelKey: string, scoreKey: string): Evaluation[] {
  const [label, score] = [textOf(record, prefix + labelKey), numberOf(record, prefix + scoreKey)];
  if (label === undefined && score === undefined) return [];
  const passed = /^(pass(ed)?|correct|success(ful)?)$/i.test(label ?? '');
  const failed = /^(fail(ed|ure)?|incorrect)$/i.test(label ?? '');
  return [
    {
      name: textOf(record, `${prefix}name`) ?? 'evaluation',
      passed: passed || failed ? passed : undefined,
      score,
      explanation: textOf(record, `${prefix}explanation`),
    },
  ];
}

/** Those that give a verdict, one for each name. Where an evaluator judged several spans, a failure stands. */
export function checksOf(evaluations: readonly Evaluation[]): CheckResult[] {
  const checks = new Map<string, CheckResult>();
  for (const { name, passed, explanation } of evaluations) {
    if (passed === undefined || checks.get(name)?.outcome === 'failed') continue;
    const outcome = passed ? 'passed' : 'failed';
    const found = explanation ?? `that it ${outcome}`;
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
