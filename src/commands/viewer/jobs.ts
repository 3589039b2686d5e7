import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { stream } from 'hono/streaming';
import { messageOf } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { type ActionEvent, actionFor } from './actions.ts';

/** Carries out actions, one at a time, since each may use every slot and a budget of its own. */
export class Jobs {
  #current: { stop: AbortController; over: Promise<void> } | undefined;

  async budget(run: Run, trial: Trial, request: string): Promise<string> {
    return actionFor(run, trial, request).budget();
  }

  /** Answers with a line of JSON for each event. A browser that hangs up stops the action. */
  start(context: Context, run: Run, trial: Trial, request: string): Response {
    const action = actionFor(run, trial, request);
    if (this.#current)
      throw new HTTPException(409, { message: 'Another action is under way. Wait for it, or stop it.' });
    const stop = new AbortController();
    context.header('Content-Type', 'application/x-ndjson');
    return stream(context, (body) => {
      body.onAbort(() => stop.abort());
      const send = (event: ActionEvent): Promise<unknown> => body.writeln(JSON.stringify(event));
      const over = action
        .act({ signal: stop.signal, onProgress: (done, most) => void send({ progress: { done, most } }) })
        .then(
          (result): ActionEvent => ({ result }),
          (error): ActionEvent => ({ error: messageOf(error) }),
        )
        .then(async (last) => {
          this.#current = undefined;
          await send(last);
        });
      this.#current = { stop, over };
      return over;
    });
  }

  async stop(): Promise<void> {
    this.#current?.stop.abort();
    await this.#current?.over;
  }
}
