// It closes the JSON of a call that the token cap cut, and runs it.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Model } from '../parts/model.mjs';

class Buggy extends Model {
  choiceIn(text) {
    const choice = super.choiceIn(text);
    const cut = choice.finish_reason === 'length' && choice.message.tool_calls?.at(-1);
    if (!cut) return choice;
    const isInString = cut.function.arguments.split('"').length % 2 === 0;
    cut.function.arguments += isInString ? '"}' : '}';
    return { ...choice, finish_reason: 'tool_calls' };
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = plainDesk;
