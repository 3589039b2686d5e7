// It never initialises a second time.
import { desk, mcpDesk } from '../parts/desk.mjs';
import { Mcp } from '../parts/mcp.mjs';

class Buggy extends Mcp {
  isSessionLost() {
    return false;
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = mcpDesk;
