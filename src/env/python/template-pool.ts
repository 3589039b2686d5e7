// The templates from which checks, monitors, scripts and services are forked. They are the user's trusted code, and
// also run where there is no run, as in `recheck`. So no supervisor holds them: each ends when its channel closes.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { killNow } from '../../core/processes.ts';
import { Child } from '../sandbox/child.ts';
import { hostArguments } from './interpreter.ts';
import { type Fork, type ForkRequest, Imports, readAtStart, Template } from './template.ts';

/** A program that uses the library may go on to a run with other packages installed. */
const idleLimitMs = 60_000;

const imports = new Map<string, Imports>();
const idle = new Map<Template, { key: string; timer: NodeJS.Timeout }>();

/** A process of its own for one trial. `job` tells apart those that import different things. */
export async function forkFromPool(interpreter: string, job: string, request: ForkRequest): Promise<Fork> {
  const { specDir, env } = request;
  const kind = JSON.stringify([interpreter, specDir, job]);
  const known = imports.get(kind) ?? new Imports(false);
  imports.set(kind, known);
  const key = kind + readAtStart(env);
  for (;;) {
    const template = takeIdle(key) ?? new Template(start(interpreter, request), known);
    const fork = await template.fork(request);
    void fork?.ended.then(() => putBack(template, key));
    if (fork) return fork;
  }
}

function takeIdle(key: string): Template | undefined {
  const [template, entry] = [...idle].find(([each, own]) => own.key === key && each.usable) ?? [];
  if (!template) return undefined;
  clearTimeout(entry?.timer);
  idle.delete(template);
  keepAlive(template.child, 'ref');
  return template;
}

function putBack(template: Template, key: string): void {
  if (!template.child.running) return;
  const end = (): void => {
    idle.delete(template);
    void template.child.kill();
  };
  idle.set(template, { key, timer: setTimeout(end, idleLimitMs).unref() });
  keepAlive(template.child, 'unref');
}

function keepAlive({ process }: Child, how: 'ref' | 'unref'): void {
  for (const handle of [process, process.channel, process.stdout as Socket, process.stderr as Socket])
    handle?.[how]();
}

function start(interpreter: string, { specDir, env }: ForkRequest): Child {
  const started = spawn(interpreter, hostArguments, {
    cwd: specDir,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  // `print` is seen as `console.log` is, but never in a report. A framework's log of each request would drown it.
  started.stdout?.on('data', (text) => process.stderr.write(text));
  const kill = async (): Promise<void> => void (started.pid && killNow(-started.pid));
  return new Child(
    started,
    { wrappers: 0, kill, sweep: kill, exit: (top) => top, hint: () => undefined },
    {},
  );
}
