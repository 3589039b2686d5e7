// Which process holds which TCP socket. This reads /proc, so elsewhere it finds none.

import { readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { namesIn, orNothing } from './paths.ts';
import { processIds, procFile, treeOf } from './processes.ts';

/** The ports on which a process or its descendants listen. */
export function portsListenedOn(root: number): number[] {
  const tree = treeOf(root);
  const own = tcpSockets().filter(
    (socket) => !socket.remotePort && tree.some((pid) => holdsAny(pid, [socket])),
  );
  return [...new Set(own.map(({ localPort }) => localPort))];
}

/** The processes that listen on this TCP port. Process 1 may do so for a server, and is every program's ancestor. */
export function processesListening(port: number): number[] {
  const listeners = tcpSockets().filter(({ localPort, remotePort }) => localPort === port && !remotePort);
  return processIds().filter((pid) => pid !== 1 && holdsAny(pid, listeners));
}

/** Whether one of these processes, or a descendant, made the connection that we accepted as `socket`. */
export function madeBy(socket: Socket, processes: readonly number[]): boolean {
  const ends = tcpSockets().filter(
    ({ localPort, remotePort }) => localPort === socket.remotePort && remotePort === socket.localPort,
  );
  // Another loopback address could have a connection between the same two ports.
  return ends.length === 1 && processes.flatMap(treeOf).some((pid) => holdsAny(pid, ends));
}

interface TcpSocket {
  localPort: number;
  /** 0 for a listener. */
  remotePort: number;
  inode: string;
}

/** The kernel's proc_net_tcp.rst gives the columns. A socket that no process holds has inode 0. */
function tcpSockets(): TcpSocket[] {
  const portOf = (address: string): number => Number.parseInt(address.split(':')[1] ?? '', 16);
  return ['tcp', 'tcp6']
    .flatMap((table) => procFile('net', table).trim().split('\n').slice(1))
    .map((row) => row.trim().split(/\s+/))
    .map(([, local = '', remote = '', ...rest]) => ({
      localPort: portOf(local),
      remotePort: portOf(remote),
      inode: rest[6] ?? '0',
    }))
    .filter(({ inode }) => inode !== '0');
}

function holdsAny(pid: number, sockets: readonly TcpSocket[]): boolean {
  return namesIn(`/proc/${pid}/fd`).some((descriptor) => {
    const target = orNothing(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
    return sockets.some(({ inode }) => target === `socket:[${inode}]`);
  });
}
