import type { Traits } from '../env/services/service-kind.ts';
import type { CodeIndex } from './code.ts';
import type { Mistakes, Origin } from './mistakes.ts';
import type { Kinds } from './plugin.ts';
import type { ParsedSpec } from './schema.ts';
import type { WrittenTask } from './tasks.ts';

/** A spec that has passed its schema, with all that is needed to see whether its parts fit one another. */
export interface Review {
  spec: ParsedSpec;
  origin: Origin;
  tasks: readonly WrittenTask[];
  services: Readonly<Record<string, Traits>>;
  secrets: ParsedSpec['secrets'];
  kinds: Kinds;
  code: CodeIndex;
  mistakes: Mistakes;
}
