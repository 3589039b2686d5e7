import { noTerminal } from '../../agents/prompt-loop.ts';
import { PromptSession } from '../../agents/prompt-session.ts';
import { withPortReferences } from '../../agents/web/serve.ts';
import { InputError } from '../../core/errors.ts';
import type { CommandLine } from '../../core/schemas.ts';
import { describeExit, withLog } from '../../env/sandbox/child.ts';
import { launchOf } from '../../env/sandbox/command-line.ts';
import { Supervisor } from '../../env/sandbox/supervisor.ts';
import { canOpenTerminal } from '../../env/sandbox/terminal.ts';
import { providers } from '../../env/services/model/providers.ts';
import { reservePort } from '../../env/services/ports.ts';
import { type SeenCall, Wiretap } from '../../gateway/proxy/wiretap.ts';
import { giveInput } from './prompt-loop.ts';
import { askApp, type WatchedApp } from './served-app.ts';

export interface WatchOptions {
  /** A template. */
  command: CommandLine;
  input: string;
  dir: string;
  env: Readonly<Record<string, string>>;
  /** For a web app: the path that takes a message, if the user gave it. */
  url?: string;
  signal: AbortSignal;
}

/** What one run of a command was seen to do. */
export interface WatchedRun {
  calls: SeenCall[];
  tunnels: string[];
  answer: string;
  /** For a command that asks for its input: what it asks with. */
  prompt?: string;
  /** For a command that serves a web app: how it is asked. */
  app?: WatchedApp;
  durationMs: number;
  warnings: string[];
}

const limitMinutes = 15;

/** The variables that model SDKs read their address from. */
export const modelVariables = Object.values(providers).flatMap(({ env }) =>
  Object.entries(env('URL')).flatMap(([name, value]) => (value.startsWith('URL') ? name : [])),
);

/** AWS's signature covers the address, so those calls must come through the proxy, with the real one. */
const redirected = modelVariables.filter((name) => !(name in providers.bedrock.env('')));

/** Runs the command once, for real, with no sandbox. */
export async function watch(options: WatchOptions, terminal = false): Promise<WatchedRun> {
  const { command, input, dir, env, signal } = options;
  const { port, release } = await reservePort();
  const PORT = env.PORT ?? String(port);
  const supervisor = new Supervisor();
  const tap = new Wiretap();
  try {
    const tapped = await tap.environment(env, redirected, supervisor.scratch);
    const launch = launchOf(
      withPortReferences({ serve: command }).serve,
      { values: {}, references: { input, PORT } },
      dir,
      { ...tapped, PORT },
    );
    const startedAt = performance.now();
    const child = supervisor.start({ ...launch, terminal, keepStdout: true });
    const ended = child.finish(limitMinutes * 60_000, signal);
    // One that has its input as an argument asks for none, whatever its log looks like.
    const mayPrompt = terminal || ![command].flat().some((word) => word.includes('${input}'));
    const prompted = mayPrompt
      ? await giveInput(await PromptSession.start(async () => child, terminal), input, tap.calls, signal)
      : void child.process.stdin?.end(input);
    const served = prompted
      ? undefined
      : await askApp({ ...options, child, port: Number(PORT), calls: tap.calls, startedAt });
    if (served) await child.kill();
    const exit = await ended;
    signal.throwIfAborted();
    const warnings = [...tap.warnings];
    if (served) return { calls: tap.calls, tunnels: [...tap.tunnels], ...served, warnings };
    if (!prompted && (exit?.type !== 'exited' || exit.code !== 0)) {
      // With no call made, a second run repeats nothing.
      if (
        !terminal &&
        tap.calls.length === 0 &&
        noTerminal.test(child.log + child.stdout()) &&
        canOpenTerminal()
      )
        return await watch(options, true);
      const how = exit ? describeExit(exit) : `did not end in ${limitMinutes} minutes`;
      const problem = `the command ${how}, so no spec was written. It must read its input from stdin or \${input}, print an answer and exit 0.`;
      throw new InputError(withLog([problem, ...warnings].join('\n'), child));
    }
    const durationMs = performance.now() - startedAt;
    const said = prompted ?? { answer: child.stdout() };
    return { calls: tap.calls, tunnels: [...tap.tunnels], ...said, durationMs, warnings };
  } finally {
    release();
    await tap.close();
    await supervisor.close();
  }
}
