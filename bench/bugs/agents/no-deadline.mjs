// Its calls to the MCP server have no time limit.
import { desk, mcpDesk } from '../parts/desk.mjs';
import { Mcp } from '../parts/mcp.mjs';

class Buggy extends Mcp {
  deadline() {
    return undefined;
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = mcpDesk;
