import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Json } from '../../../core/json.ts';

// How an agent is told where its MCP servers are.

export const endpointPath = '/mcp';

const shim = fileURLToPath(new URL('./shim.js', import.meta.url));

/** `${NAME.url}`, and the shim's command line. `args` is a list in JSON, which TOML reads too. */
export function offeredAt(port: number): Record<'url' | 'command' | 'shim' | 'args', string> {
  const url = `http://127.0.0.1:${port}${endpointPath}`;
  return { url, command: process.execPath, shim, args: JSON.stringify([shim, url]) };
}

/** Writes the `mcpServers` file into `dir`, if there is an MCP service, and gives the reference to it. */
export function offerMcpConfig(
  services: Readonly<Record<string, { type: string; offer?: 'stdio' | 'http' }>>,
  references: Readonly<Record<string, string>>,
  dir: string,
): Record<string, string> {
  const entries = Object.entries(services).flatMap(([name, { type, offer }]): [string, Json][] => {
    const url = references[`${name}.${['mcp', 'shell'].includes(type) ? 'url' : 'mcpUrl'}`];
    if (!url) return [];
    return [
      [name, offer === 'http' ? { type: 'http', url } : { command: process.execPath, args: [shim, url] }],
    ];
  });
  if (entries.length === 0) return {};
  const file = join(dir, 'mcp.json');
  writeFileSync(file, JSON.stringify({ mcpServers: Object.fromEntries(entries) }, null, 2));
  return { 'mcp.config': file };
}
