import { readFileSync, statSync } from 'node:fs';

/** How curl, Python's requests, Go, Node and libpq name a port of this machine in an error. */
const complaint = /(?:localhost|127\.0\.0\.1)(?:["')]*,? port[ =]|:)(\d{1,5})\b/g;
const longestLog = 65_536;

/**
 * The ports of this machine that a sandboxed agent tried and never found open. Those connections fail inside its own
 * network and never reach the gateway, so they are known only from the preload's log and the agent's complaints.
 */
export function closedPorts(logFile: string, stderr: string): number[] {
  // The agent can write there, and may have left anything in the file's place.
  const stats = statSync(logFile, { throwIfNoEntry: false });
  const log = stats?.isFile() && stats.size < longestLog ? readFileSync(logFile, 'utf8') : '';
  const complaints = stderr
    .split('\n')
    .filter((line) => /refused|(failed to|couldn't|could not|cannot) connect/i.test(line))
    .join('\n');
  const ports = (text: string, pattern: RegExp): number[] =>
    [...text.matchAll(pattern)].map(([, port]) => Number(port));
  const open = ports(log, /^open (\d+)$/gm);
  const tried = new Set([...ports(log, /^refused (\d{1,5})$/gm), ...ports(complaints, complaint)]);
  return [...tried].filter((port) => !open.includes(port));
}
