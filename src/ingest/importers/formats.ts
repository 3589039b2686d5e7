import { deepeval } from './deepeval.ts';
import { atif } from './harbor/atif.ts';
import { harbor } from './harbor/harbor.ts';
import type { Importer } from './importer.ts';
import { inspect } from './inspect/inspect.ts';
import { otel } from './otel/importer.ts';
import { promptfoo } from './promptfoo.ts';
import { braintrust } from './spans/braintrust.ts';
import { langsmith } from './spans/langsmith.ts';
import { table } from './table/table.ts';

import { tauBench } from './tau-bench.ts';
import { tau2 } from './tau2.ts';
import { terminalBench } from './terminal-bench.ts';

/** A file goes to the first that recognises it, so the looser shapes come last. */
export const importers: Importer[] = [
  tauBench,
  tau2,
  inspect,
  promptfoo,
  deepeval,
  harbor,
  atif,
  terminalBench,
  otel,
  langsmith,
  braintrust,
  table,
];
