import type { z } from 'zod';
import type { Benchmark, BenchmarkContext, BenchmarkTasks } from './benchmark.ts';
import { gaia } from './gaia.ts';
import { harbor } from './harbor.ts';
import { sweBench } from './swe-bench.ts';
import { tau2 } from './tau2.ts';

export const benchmarks: readonly Benchmark[] = [tau2, harbor, sweBench, gaia];

export const benchmarkShape = {
  ...tau2.options,
  ...harbor.options,
  ...sweBench.options,
  ...gaia.options,
} satisfies z.ZodRawShape;

/** What the benchmark under the spec's `tasks` adds to it, if there is one. */
export async function readBenchmark(context: BenchmarkContext): Promise<BenchmarkTasks | undefined> {
  const { tasks } = context.spec;
  if (typeof tasks === 'string' || Array.isArray(tasks)) return undefined;
  return benchmarks.find(({ key }) => key in tasks)?.read(tasks, context);
}
