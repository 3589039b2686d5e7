// It puts the message into its template first, and fills the template's slots afterwards.
import { desk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Fixed extends Loop {
  fill(template, values) {
    return template.replace(/\{([^{}]*)\}/g, (_, slot) => {
      if (!Object.hasOwn(values, slot)) throw new Error(`the template has no value for {${slot}}`);
      return values[slot];
    });
  }

  prompt(input) {
    return this.fill('Message by {channel}: {input}', { channel: 'chat', input });
  }

  opening(input) {
    return super.opening(this.prompt(input));
  }
}

class Buggy extends Fixed {
  prompt(input) {
    return this.fill(`Message by {channel}: ${input}`, { channel: 'chat' });
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = desk({ Loop: Fixed });
