import { basename, relative, resolve } from 'node:path';
import { isWithin, realPath } from '../../core/paths.ts';
import { isVisible, type View } from './view.ts';

export interface Surroundings {
  view: View;
  writable: readonly string[];
  cwd: string;
  specDir: string;
  isCheck: boolean;
}

const missingFile = /ENOENT|EACCES|no such file|not found|cannot (find|open)|can't open|permission denied/i;
const unknownHost =
  /\bENOTFOUND|EAI_AGAIN|ENETUNREACH|name resolution|not resolve host|UnknownHost|no such host|network is unreachable|dial tcp: lookup/i;
const refused = /ECONNREFUSED|connection refused|(failed to|couldn't) connect to/i;
const hostName =
  /(?:ENOTFOUND|EAI_AGAIN|resolve host:|UnknownHostException:|lookup|host=|ENETUNREACH) ?'?([\w-]+(?:\.[\w-]+)+)/;

/** Reads a failed program's log for something that the sandbox kept from it, and says how to allow that. */
export function hintFor(log: string, surroundings: Surroundings): string | undefined {
  const file = hiddenFileIn(log, surroundings);
  if (file) {
    const near = relative(surroundings.specDir, file);
    const written = JSON.stringify(near.startsWith('../../..') ? file : near || '.');
    return `The sandbox hides ${file}. To show it, add to the spec: sandbox: { read: [${written}] }`;
  }
  if (/EROFS|read-only file system/i.test(log))
    return 'The sandbox keeps that place read-only. Write to ${trial.dir}, or set: sandbox: off';
  if (!unknownHost.test(log) && !refused.test(log)) {
    return /ModuleNotFoundError/.test(log)
      ? "If that module lies outside the spec's folder, the sandbox hides it. To show it: sandbox: { read: [FOLDER] }"
      : undefined;
  }
  if (surroundings.isCheck)
    return 'In the sandbox a check reaches only the services that its command refers to, as in ${NAME.url}.';
  return unknownHost.test(log)
    ? `The sandbox has no network but the gateway. To open a host, add to the spec: network: { allow: [${hostName.exec(log)?.[1] ?? 'HOST'}] }`
    : "The sandbox closes this machine's ports. To open one, make it a service: services: { NAME: { type: http, url: URL } }";
}

/** A path that a complaint mentions, which is there on the host and not in the sandbox. */
function hiddenFileIn(log: string, { view, writable, cwd }: Surroundings): string | undefined {
  return log
    .split('\n')
    .filter((line) => missingFile.test(line))
    .flatMap((line) => [...line.split(/[\s'"`,:()]+/), ...line.split(/['"]/)])
    .filter((word) => word.includes('/') || /\.\w/.test(basename(word)))
    .flatMap((word) => ['', '.js'].flatMap((ending) => realPath(resolve(cwd, word + ending)) ?? []))
    .find(
      (path) =>
        !/^\/(dev\/|proc\/|tmp$|$)/.test(path) &&
        !isWithin(cwd, path) &&
        !isVisible(view, path) &&
        !writable.some((folder) => isWithin(path, folder)),
    );
}
