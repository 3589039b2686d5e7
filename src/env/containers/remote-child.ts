import type { ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import { type Json, parseJson } from '../../core/json.ts';
import { Child, type Exit, type ProcessGroup } from '../sandbox/child.ts';
import { type Guest, linesOf } from './guest.ts';
import type { GuestLaunch, ProgramEvent } from './protocol.ts';

let started = 0;

/** Starts a program in a container. It is a `Child` like any other, but has no process id on this machine. */
export async function startInside(
  guest: Guest,
  launch: Omit<GuestLaunch, 'id'>,
  hint: ProcessGroup['hint'],
): Promise<Child> {
  const id = ++started;
  const stream = await guest.open('exec', { ...launch, id });
  const pipes = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  pipes.stdin.pipe(stream);
  const send = (message: Json): boolean => Boolean(guest.ask('send', { id, message }).catch(() => {}));
  const remote = Object.assign(new EventEmitter(), { ...pipes, stdio: Object.values(pipes), send });

  let exit: Exit | undefined;
  const report = (how: Exit): void => {
    const isFirst = exit === undefined;
    exit = how;
    if (!isFirst) return;
    if (how.type === 'not-started') remote.emit('error', new Error(how.error));
    else
      remote.emit('exit', how.type === 'exited' ? how.code : null, how.type === 'killed' ? how.signal : null);
  };
  let onEnded = (): void => {};
  const ended = new Promise<void>((resolve) => {
    onEnded = resolve;
  });
  void ended.then(() => {
    pipes.stdout.end();
    pipes.stderr.end();
    stream.end();
    setImmediate(() => remote.emit('close'));
  });

  const group: ProcessGroup = {
    wrappers: 0,
    kill: () => guest.ask('kill', { id }).then(() => {}, onEnded),
    sweep: () => ended,
    async outlast(top, onLeftovers) {
      onLeftovers(await top);
      await ended;
    },
    exit: (top) => exit ?? top,
    hint,
  };
  const child = new Child(remote as unknown as ChildProcess, group, launch);

  linesOf(stream, (line) => {
    const event = parseJson(line) as ProgramEvent | undefined;
    if (event?.type === 'message') remote.emit('message', event.message);
    else if (event?.type === 'stdout' || event?.type === 'stderr') {
      if (pipes[event.type].writable) pipes[event.type].write(Buffer.from(String(event.base64), 'base64'));
    } else if ((event?.type === 'exited' || event?.type === 'ended') && event.exit) {
      child.overLimit ??= event.overLimit;
      report(event.exit);
      if (event.type === 'ended') onEnded();
    }
  });
  stream.once('close', () => {
    if (!exit) report({ type: 'not-started', error: 'its container ended early' });
    onEnded();
  });
  return child;
}
