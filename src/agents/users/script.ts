import type { Perturbation } from '../../core/trial.ts';

/** A message that is written in advance. */
export interface Line<Text = string> {
  text: Text;
  perturbations: Perturbation[];
}

export interface Fact<Text = string> extends Line<Text> {
  name: string;
  /** Words and phrases that show that a question is about it. */
  cues: string[];
  /** The task's variables in it, as they are spelt when nothing is perturbed. */
  values: string[];
  /** The task cannot be done without it, and the input leaves it out. */
  withheld: boolean;
}

/** For a user that a model plays. */
export interface Role<Text = string> {
  goal: Text;
  persona?: Text;
  /** The values in the goal. A user who leaves before one has come up has not pursued all of it. */
  mentions: string[];
  /** The service that briefs the model in place of these. Such a user also writes the first message. */
  briefedBy?: string;
}

/** What the user has to say after the first message. */
export interface Part<Text = string> {
  turns: Line<Text>[];
  facts: Fact<Text>[];
  role?: Role<Text>;
}

/** A change of the request: at a turn, after a call, or with neither, once all else has been said. */
export interface Shift<Text = string> extends Line<Text> {
  turn?: number;
  after?: string;
  /** The user's part from then on, with the new goal's variables. */
  part: Part<Text>;
}

export interface Script<Text = string> extends Part<Text> {
  shift?: Shift<Text>;
  /** The most messages that the user sends. */
  maxTurns: number;
}

/** The script with each text put through `fill`. */
export function filledScript<From>({ shift, ...script }: Script<From>, fill: (text: From) => string): Script {
  const line = <Item extends Line<From>>(item: Item): Omit<Item, 'text'> & { text: string } => ({
    ...item,
    text: fill(item.text),
  });
  const part = ({ turns, facts, role }: Part<From>): Part => ({
    turns: turns.map(line),
    facts: facts.map(line),
    role: role && { ...role, goal: fill(role.goal), persona: role.persona && fill(role.persona) },
  });
  return {
    ...part(script),
    maxTurns: script.maxTurns,
    shift: shift && { ...line(shift), part: part(shift.part) },
  };
}
