// It starts all the calls of a reply at once, though one may need what another writes.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Buggy extends Loop {
  async runCalls(calls) {
    const results = await Promise.all(calls.map((call) => this.resultOf(call)));
    for (const [at, result] of results.entries()) this.answer(calls[at], result);
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = plainDesk;
