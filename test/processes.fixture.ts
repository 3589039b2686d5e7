import { readdirSync, readFileSync } from 'node:fs';

/** How many live processes have this word on their command line. Each test makes up a word of its own. */
export function countProcesses(word) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(word);
    } catch {
      return false;
    }
  }).length;
}

/** A length of sleep that no other process on the machine is using. */
export function uniqueSeconds() {
  return `9${process.pid}.${process.hrtime.bigint() % 1_000_000n}`;
}
