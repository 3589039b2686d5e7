import { HarnessError } from './errors.ts';
import type { Json, JsonObject } from './json.ts';
import type { Message } from './model.ts';
import type { Random } from './random.ts';
import type { Usage } from './usage.ts';

/** What Seatrial itself uses a model for. Such calls go past the gateway: no fault, no step, no cost to the agent. */
export type ModelRole = 'judge' | 'user' | 'paraphrase';

/** What a trial pays for beside its agent's calls: those models, and asking the agent's own how sure it is. */
export type Expense = ModelRole | 'confidence';

export interface Question {
  /** Of the roles `system`, `user` and `assistant`. */
  messages: Message[];
  /** A JSON Schema of an object to answer with. OpenAI enforces only one that requires all of its properties and allows no other. */
  schema?: JsonObject;
  /** Left out for a model that refuses it. */
  temperature?: number;
  /** For a script to draw from. */
  random: Random;
  signal: AbortSignal;
}

export interface ModelReply {
  text: string;
  /** With a schema: the JSON in the text, if there is any. It may not fit, since not every server enforces a schema. */
  data?: Json;
  usage: Usage;
}

export interface Model {
  /** The model's name, or the script's file. */
  name: string;
  /** Retries while the server is busy or down, and then rejects with a ModelError. */
  ask(question: Question): Promise<ModelReply>;
}

export type Models = Partial<Record<ModelRole, Model>>;

export class ModelError extends HarnessError {
  /** True when every other question would fail the same way, as on a rejected key. */
  readonly fatal: boolean;

  constructor(message: string, fatal = false) {
    super(message);
    this.fatal = fatal;
  }
}
