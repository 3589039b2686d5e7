import type { JobState } from '../core/model.ts';
import type { Step } from '../core/step.ts';

/** One call to a model, with what has been recorded of its reply. */
interface Job {
  /** The step that asked. It gets the completion, whichever step brings it. */
  step: Step;
  /** How many of the provider's own calls have become steps. */
  hosted: number;
  /** How many tool calls the agent was given. Undefined until a reply reaches it intact. */
  asked?: number;
}

/** Joins each poll of a model's reply to the call that asked for it, so that it is counted once. */
export class Jobs {
  readonly #byId = new Map<string, Job>();

  /** The call that this step's reply answers. Undefined if the reply has nothing to record yet. */
  answeredBy(step: Step, state: JobState | undefined): Job | undefined {
    if (!step.poll) {
      const job = { step, hosted: 0 };
      if (state) this.#byId.set(state.id, job);
      return state?.pending ? undefined : job;
    }
    const job = state && this.#byId.get(state.id);
    if (!job) return undefined;
    if (state.pending) {
      // What is unread so far belongs to the call, where a later poll can clear it.
      if (step.unread && !job.step.completion) job.step.unread = step.unread;
      delete step.unread;
      return undefined;
    }
    delete job.step.unread;
    if (job.asked === undefined) job.step.answeredIn = step.index;
    return job;
  }
}
