import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { processIds, procFile } from '../../build/core/processes.js';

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

/** The trials' databases just now. Removing the cluster at the end would hide any that were never dropped. */
export function clonesIn(scratch) {
  try {
    const [run] = readdirSync(scratch);
    const folders = readdirSync(join(scratch, run, 'services/db/cluster/data/base')).filter(Number);
    // PostgreSQL's own three, and the template.
    return folders.length - 4;
  } catch {
    return 0;
  }
}

function folderOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}
