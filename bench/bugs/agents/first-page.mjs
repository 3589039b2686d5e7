// It drops the cursor that leads to the rest of the tools.
import { desk, mcpDesk } from '../parts/desk.mjs';
import { Mcp } from '../parts/mcp.mjs';

class Buggy extends Mcp {
  async page() {
    return { tools: (await super.page()).tools };
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = mcpDesk;
