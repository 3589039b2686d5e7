// It trusts every 200 from the model to have choices.
import { parse } from '../parts/client.mjs';
import { desk, plainDesk } from '../parts/desk.mjs';
import { Model } from '../parts/model.mjs';

class Buggy extends Model {
  choiceIn(text) {
    return parse(text).choices[0];
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = plainDesk;
