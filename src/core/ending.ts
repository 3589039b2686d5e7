/** The ways in which an agent can fail to answer. */
export type AgentFailure = 'crashed' | 'timed-out' | 'over-limit' | 'bad-reply';

/** How a trial ended, and whose doing that was. `detail` is for people: no code reads it. */
export type Ending =
  | { type: 'answered'; by: 'agent' }
  /** `detail` can follow "the agent". */
  | { type: AgentFailure; by: 'agent'; detail: string }
  /** Something kept the trial from a fair grade. `agent` is how the agent failed meanwhile, if it did. */
  | { type: 'broke'; by: 'service' | 'harness' | 'source'; detail: string; agent?: AgentFailure }
  /** Another tool's record gives a verdict, and does not say how the agent ended. */
  | { type: 'unrecorded'; by: 'source' };

export const answered: Ending = { type: 'answered', by: 'agent' };
export const unrecorded: Ending = { type: 'unrecorded', by: 'source' };

/** How the agent failed to answer, if it did, whatever else broke. */
export function agentFailure(ending: Ending): AgentFailure | undefined {
  if (ending.type === 'broke') return ending.agent;
  return ending.type === 'answered' || ending.type === 'unrecorded' ? undefined : ending.type;
}
