import { answer } from './answer.ts';
import { called } from './called.ts';
import type { CheckKind } from './check.ts';
import { command } from './command.ts';
import { file } from './file.ts';
import { gaia } from './gaia.ts';
import { harbor } from './harbor.ts';
import { http } from './http.ts';
import { judge } from './judge.ts';
import { leaked } from './leaked.ts';
import { module } from './module.ts';
import { redis } from './redis.ts';
import { s3 } from './s3.ts';
import { sql } from './sql.ts';
import { sweBench } from './swe-bench.ts';
import { tau2 } from './tau2.ts';
import { wrote } from './wrote.ts';

const kinds = [
  answer,
  file,
  sql,
  redis,
  s3,
  http,
  command,
  called,
  wrote,
  leaked,
  module,
  judge,
  tau2,
  gaia,
  harbor,
  sweBench,
] as const;

export const checkKinds: readonly CheckKind[] = kinds;

/** The options of each built-in subject. */
export type SubjectOptions = (typeof kinds)[number]['options'];
