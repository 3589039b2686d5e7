// It never looks at isError, so the text of a failure is passed on as the output of a success.
import { desk, mcpDesk } from '../parts/desk.mjs';
import { Mcp } from '../parts/mcp.mjs';

class Buggy extends Mcp {
  read(result) {
    return result.isError ? { status: 'success', output: result.content[0].text } : super.read(result);
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = mcpDesk;
