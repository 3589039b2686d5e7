import { defineReplyFault, withCallChanged } from './flawed-reply.ts';

/** Providers take names of up to 64 characters. */
const longestStem = 58;

/** A call names a tool that is not on offer, though one much like it is. */
export const unknownTool = defineReplyFault({
  kind: 'unknown-tool',
  needs: 'a call of a tool that the model chose',
  change: (said, tools) =>
    withCallChanged(said, (call) => {
      for (let version = 2; ; version++) {
        const name = `${call.name.slice(0, longestStem)}_v${version}`;
        if (!tools.some((tool) => tool.name === name)) return { name };
      }
    }),
});
