import { requiredArguments, schemaOf } from '../../core/flaws.ts';
import { isObject } from '../../core/json.ts';
import { without } from '../protocols/models/fields.ts';
import { defineReplyFault, withCallChanged } from './flawed-reply.ts';

/** A tool call lacks an argument that its schema requires. Where the prompt does not list the tool, any one will do. */
export const missingArgument = defineReplyFault({
  kind: 'missing-argument',
  needs: 'a tool call with a required argument, and not strict',
  change: (said, tools) =>
    withCallChanged(said, (call) => {
      const given = call.arguments;
      if (!isObject(given)) return undefined;
      const needed =
        schemaOf(call, tools) === undefined ? Object.keys(given) : requiredArguments(call, tools);
      const dropped = needed.findLast((name) => Object.hasOwn(given, name));
      return dropped === undefined ? undefined : { arguments: without(given, dropped) };
    }),
});
