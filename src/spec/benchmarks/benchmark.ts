import type { z } from 'zod';
import type { ServiceOptions } from '../../env/services/index.ts';
import type { ModelsOptions } from '../../env/services/model/own/options.ts';
import type { TaskRow } from '../files/task-file.ts';
import type { Origin } from '../mistakes.ts';

/** What a benchmark adds to a spec. */
export interface BenchmarkTasks {
  rows: TaskRow[];
  /** Services that its tasks need. One of the same name in the spec is used in its place. */
  services?: Record<string, ServiceOptions>;
  /** Absolute paths of the files and folders that give its answers away. */
  hidden: string[];
  /** What every report must say. */
  notes?: string[];
}

export interface BenchmarkContext extends Origin {
  spec: {
    tasks: string | unknown[] | Record<string, unknown>;
    services: Record<string, ServiceOptions>;
    models?: ModelsOptions;
  };
  /** The spec's folder, as the user would write it. */
  dir: string;
}

/** A public benchmark, as a source of tasks: `tasks: { harbor: FOLDER }`. */
export interface Benchmark<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** The key that picks it. It is one of `options`. */
  key: string;
  options: Shape;
  /** `placeOf` starts from the spec's `tasks`. */
  read(options: z.output<z.ZodObject<Shape>>, context: BenchmarkContext): Promise<BenchmarkTasks>;
}
