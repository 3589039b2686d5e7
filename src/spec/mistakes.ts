import { atPlace, InputError, type Place, type SpecPath } from '../core/errors.ts';
import { count } from '../core/text.ts';

/** A value in a user's file, which can say where its parts were written. */
export interface Origin {
  placeOf(path: SpecPath, part?: 'key' | 'value'): Place;
}

export function inside(origin: Origin, ...prefix: SpecPath): Origin {
  return { placeOf: (path, part) => origin.placeOf([...prefix, ...path], part) };
}

const mostShown = 10;

interface Mistake {
  place: Place;
  message: string;
}

/** All that is wrong with a spec. */
export class SpecError extends InputError {
  readonly mistakes: readonly Mistake[];

  constructor(message: string, mistakes: readonly Mistake[]) {
    super(message);
    this.mistakes = mistakes;
  }
}

/** Gathers what is wrong with a spec, so that one attempt to load it reports it all. */
export class Mistakes {
  readonly #lines = new Map<string, Mistake>();
  /** True if an unset environment variable is no mistake. */
  readonly keyless: boolean;

  constructor({ keyless = false } = {}) {
    this.keyless = keyless;
  }

  add(place: Place, message: string): void {
    this.#lines.set(atPlace(place, message), { place, message });
  }

  throwIfAny(): void {
    const lines = [...this.#lines.keys()];
    if (lines.length === 0) return;
    const more =
      lines.length > mostShown ? [`… and ${count(lines.length - mostShown, 'more mistake')}.`] : [];
    throw new SpecError([...lines.slice(0, mostShown), ...more].join('\n'), [...this.#lines.values()]);
  }
}
