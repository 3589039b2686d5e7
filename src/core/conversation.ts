/** What figures need to know of a conversation. A *turn* is one message of the user's and the agent's reply, from 1. */
export interface ConversationSummary {
  user: 'scripted' | 'rules' | 'model';
  turns: number;
  /** Under `missing-field`. An agent guessed if it went ahead without the fact, so one that crashed did neither. */
  missing?: { asked: boolean; guessed: boolean };
  /** Under `goal-shift`. Null if the user never got to change the request. */
  shift?: ShiftSummary | null;
}

export interface ShiftSummary {
  /** The turn that changed the request. */
  turn: number;
  /** Whether the new goal's checks held in the end, and whether something of the old goal was left. */
  recovered: boolean;
  leftovers: boolean;
  /** 1 is the turn of the shift itself. Null if that never came, or cannot be told. */
  turnsToCall: number | null;
  turnsToOutcome: number | null;
  /** The tool calls of the whole conversation. */
  calls: { made: number; valid: number; repeated: number };
}

/** Only on a trial of several turns. */
export interface TrialConversation {
  conversation?: ConversationSummary;
}
