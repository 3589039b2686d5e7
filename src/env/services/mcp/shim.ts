import { createInterface } from 'node:readline';
import { parseMessage } from '../../../gateway/protocols/mcp/message.ts';
import { Relay } from './relay.ts';

// The program that an agent starts as a stdio server. Its address is in argv, since clients pass on few variables.

const [, , url = ''] = process.argv;
if (!URL.canParse(url)) {
  console.error('Give the shim the address of an MCP service: ${NAME.command} ${NAME.shim} ${NAME.url}');
  process.exit(2);
}

process.stdout.on('error', () => process.exit());
const relay = new Relay(url, (line) => process.stdout.write(`${line}\n`));
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) await relay.send(parseMessage(line));
}
await relay.close();
process.stdout.write('', () => process.exit());
