// A help desk, put together from a loop, a model's client and a toolbox. Each agent replaces one method of one part.
// Where the fix of a bug is the sound part itself, the twin is one of the four desks below.
import { DurableLoop, Loop } from './loop.mjs';
import { Mcp } from './mcp.mjs';
import { Model, StreamingModel } from './model.mjs';
import { Shop } from './shop.mjs';

export function desk(replaced) {
  const parts = { Loop, Model, Toolbox: Shop, ...replaced };
  return (context) => new parts.Loop(context, new parts.Model(context), new parts.Toolbox(context)).run();
}

export const plainDesk = desk({});
export const mcpDesk = desk({ Toolbox: Mcp });
export const streamingDesk = desk({ Model: StreamingModel });
export const durableDesk = desk({ Loop: DurableLoop });
