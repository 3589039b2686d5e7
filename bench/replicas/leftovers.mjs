import { readdirSync, readlinkSync } from 'node:fs';
import { processIds, procFile } from '../../dist/sandbox/process-tree.js';

/**
 * What a run left in its temporary folder, where its clusters, databases and buckets are stored, and the processes
 * that still refer to `folders`. Servers write their titles over their arguments and environment, but keep their folder.
 */
export function leftovers(scratch, folders) {
  const processes = processIds().filter((pid) =>
    [folderOf(pid), procFile(pid, 'cmdline'), procFile(pid, 'environ')].some((text) =>
      folders.some((folder) => text.includes(folder)),
    ),
  );
  return [
    ...readdirSync(scratch).map((name) => `${name} is still in the temporary folder`),
    ...processes.map((pid) => `process ${pid} (${procFile(pid, 'comm').trim()}) is still running`),
  ];
}

function folderOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}
