// It takes a list of tools that failed for an empty one.
import { desk, mcpDesk } from '../parts/desk.mjs';
import { Mcp } from '../parts/mcp.mjs';

class Buggy extends Mcp {
  page(cursor) {
    return this.rpc('tools/list', { cursor }).catch(() => ({ tools: [] }));
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = mcpDesk;
