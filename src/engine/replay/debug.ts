import { type AgentOptions, runsElsewhere } from '../../agents/index.ts';
import { withPortReferences } from '../../agents/web/serve.ts';
import type { ReplayResult } from '../../core/command-results.ts';
import { InputError } from '../../core/errors.ts';
import { shellWord } from '../../core/text.ts';
import { isPython } from '../../core/user-code.ts';
import type { LoadedSpec } from '../../spec/spec.ts';

export interface DebugOptions {
  /** Lifts the agent's timeout and its sandbox, so that a debugger can attach and hold it. */
  debug?: boolean;
  /** Has a Node agent wait for a debugger on this port of 127.0.0.1. Implies `debug`. */
  inspect?: number;
  /** Run in place of the agent's command, such as that command under a debugger. */
  command?: string[];
}

/** Near the longest that a timer can wait. */
const noTimeout = '595h';

/** The spec with one agent made ready for a debugger. */
export function debuggable(
  loaded: LoadedSpec,
  name: string,
  { debug, inspect, command }: DebugOptions,
): LoadedSpec {
  const { spec } = loaded;
  const agent = spec.agents[name];
  if (!agent) return loaded;
  if (command && !(agent.command ?? agent.serve))
    throw new InputError(`the agent "${name}" is not a command, so no other command can take its place.`);
  if (inspect !== undefined && runsElsewhere(agent))
    throw new InputError(
      `the agent "${name}" is already being served. Attach a debugger to that server, and use --debug.`,
    );
  if (inspect !== undefined && !(Number.isInteger(inspect) && inspect >= 1 && inspect <= 65_535))
    throw new InputError('--inspect takes a port from 1 to 65535.');
  const lifted = debug === true || inspect !== undefined;
  const nodeOptions = `${agent.env?.NODE_OPTIONS ?? ''} --inspect-brk=127.0.0.1:${inspect}`.trim();
  const ready = {
    ...agent,
    ...(command && (agent.serve ? withPortReferences({ serve: command }) : { command })),
    ...(lifted && { timeout: noTimeout, ...(agent.serve && { startTimeout: noTimeout }) }),
    ...(inspect !== undefined && { env: { ...agent.env, NODE_OPTIONS: nodeOptions } }),
  };
  return {
    ...loaded,
    inPlace: lifted,
    spec: { ...spec, agents: { ...spec.agents, [name]: ready }, ...(lifted && { sandbox: 'off' }) },
  };
}

/** How to put a debugger on this agent in a replay. */
export function debuggerAdvice(
  agent: AgentOptions | undefined,
  location: string,
  id: string,
  from: number | null,
): ReplayResult['debugger'] {
  const again = ['seatrial', 'replay', location, id, ...(from === null ? [] : ['--from', String(from)])];
  const advised = (words: string[], advice: string): ReplayResult['debugger'] => ({
    command: [...again, ...words].map(shellWord).join(' '),
    advice,
  });
  const command = agent?.command ?? agent?.serve ?? [];
  const [program = '', ...rest] = typeof command === 'string' ? command.split(/\s+/) : command;
  if (isPython(agent?.module))
    return advised(
      ['--debug'],
      'It then has no timeout or sandbox. Begin its function with "import debugpy; debugpy.listen(5678); debugpy.wait_for_client()", and attach from your editor.',
    );
  if (agent?.module || /(^|\/)(node|tsx)$/.test(program))
    return advised(
      ['--inspect'],
      'The agent waits on 127.0.0.1:9229, with no timeout. Attach from chrome://inspect or your editor.',
    );
  if (/(^|\/)python[\d.]*$/.test(program)) {
    return advised(
      ['--debug', '--', program, '-m', 'debugpy', '--listen', '5678', '--wait-for-client', ...rest],
      'The agent waits on 127.0.0.1:5678, with no timeout or sandbox. Attach from your editor.',
    );
  }
  return advised(
    ['--debug'],
    agent && runsElsewhere(agent)
      ? 'Attach to the server that runs the agent. The replay waits with no timeout.'
      : 'It then has no timeout or sandbox. Put the command that starts it under your debugger after "--".',
  );
}
