// It runs calls side by side, and gives the first result that comes to the first call.
import { desk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Fixed extends Loop {
  resultsOf(calls) {
    return Promise.all(calls.map((call) => this.resultOf(call)));
  }

  async runCalls(calls) {
    for (const [at, result] of (await this.resultsOf(calls)).entries()) this.answer(calls[at], result);
  }
}

class Buggy extends Fixed {
  async resultsOf(calls) {
    const results = [];
    await Promise.all(calls.map(async (call) => results.push(await this.resultOf(call))));
    return results;
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = desk({ Loop: Fixed });
