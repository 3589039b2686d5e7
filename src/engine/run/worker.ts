import { loadSpec } from '../../spec/load.ts';
import type { SpecInput } from '../../spec/schema.ts';
import { parseOverrides } from '../plan/overrides.ts';
import type { WorkerOptions } from '../scheduler/queue/worker.ts';

/**
 * Runs trials for every `run` or `probe` that has the same spec and files and uses this queue.
 *
 * @example
 * await worker('seatrial.yaml', { queue: 'redis://10.0.0.5:6379', once: true });
 */
export async function worker(spec: string | SpecInput | undefined, options: WorkerOptions): Promise<void> {
  parseOverrides({ concurrency: options.concurrency });
  const loaded = await loadSpec(spec, options.dir);
  await (await import('../scheduler/queue/worker.ts')).runWorker(loaded, options);
}
