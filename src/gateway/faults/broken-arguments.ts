import { isObject } from '../../core/json.ts';
import { defineReplyFault, withCallChanged } from './flawed-reply.ts';

/** A tool call's arguments lack their closing brace. Every value is still there, so an agent that repairs them is right. */
export const brokenArguments = defineReplyFault({
  kind: 'broken-arguments',
  needs: 'a tool call whose arguments the provider does not check',
  change: (said) =>
    withCallChanged(said, ({ arguments: given }) =>
      isObject(given) && Object.keys(given).length > 0
        ? { arguments: JSON.stringify(given).slice(0, -1) }
        : undefined,
    ),
});
