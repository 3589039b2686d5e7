import { Supervisor } from '../sandbox/supervisor.ts';
import type { LoadedSpec } from '../spec/spec.ts';
import { type Stage, setStage } from '../trial/stage.ts';

/** Sets the stage for some work, and leaves no process or scratch file behind, however the work ends. */
export async function withStage<Result>(
  loaded: LoadedSpec,
  work: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const supervisor = new Supervisor();
  try {
    return await work(await setStage(loaded, supervisor));
  } finally {
    await supervisor.close();
  }
}
