import type { Json } from '../../core/json.ts';
import { placeholdersIn } from '../../core/template.ts';
import { conversationKeys } from '../../spec/conversation-schema.ts';
import type { Spec } from '../../spec/spec.ts';

/** A sentence for each served agent that has no way to tie the turns of a conversation together. */
export function forgetfulAgents({ agents, tasks }: Spec): string[] {
  if (!tasks.some((task) => conversationKeys.some((key) => task[key]))) return [];
  return Object.entries(agents).flatMap(([name, agent]) => {
    const isTold = placeholdersIn(agent as Json).some((each) => ['messages', 'trial.id'].includes(each.name));
    return agent.body === undefined || agent.preset || isTold
      ? []
      : `The agent "${name}" gets only the latest message of a conversation. Put \${messages} or \${trial.id} in its "body".`;
  });
}
