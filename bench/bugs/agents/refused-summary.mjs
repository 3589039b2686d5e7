// It shortens its history to a summary, and takes any words from the summariser for one.
import { desk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';
import { Model } from '../parts/model.mjs';

class Credulous extends Model {
  isRefusal() {
    return false;
  }
}

const compacting = (Summariser) =>
  class extends Loop {
    async opening(input) {
      const [system, ...history] = await super.opening(input);
      const ask = { role: 'system', content: 'Summarise this conversation.' };
      const { content, refusal } = await new Summariser(this.context).complete([ask, ...history]);
      return [system, { role: 'user', content: content ?? refusal }];
    }
  };

export const buggy = desk({ Loop: compacting(Credulous) });
export const twin = desk({ Loop: compacting(Model) });
