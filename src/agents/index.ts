import { z } from 'zod';
import {
  commandSchema,
  exactlyOneOf,
  type FileUse,
  moduleSchema,
  onlyWith,
  textMapSchema,
} from '../core/schemas.ts';
import { durationSchema } from '../core/time.ts';
import { filesInCommand } from '../env/sandbox/command-line.ts';
import { processLimits, trafficLimit } from '../env/sandbox/limit-schema.ts';
import type { AgentAccess } from '../gateway/listener.ts';
import { trafficLimits } from '../gateway/meter.ts';
import type { AgentKind } from './agent-kind.ts';
import { commandAgent } from './command.ts';
import { moduleAgent } from './module.ts';
import { checkRequest } from './web/options.ts';
import { checkServeAgent, serveAgent, withPortReferences } from './web/serve.ts';
import { checkUrlAgent, urlAgent } from './web/url.ts';

/** `serve` comes before `url`, since an agent with the one has the other too. */
const agentKinds: readonly AgentKind[] = [commandAgent, moduleAgent, serveAgent, urlAgent];

export const agentSchema = z
  .strictObject({
    ...z
      .object({ ...commandAgent.options, ...moduleAgent.options, ...serveAgent.options, ...urlAgent.options })
      .partial().shape,
    env: textMapSchema
      .optional()
      .describe(
        'Environment variables for the agent. It inherits only PATH, the locale and the time zone. HOME is private to the trial.',
      ),
    runs: z
      .enum(['inside', 'outside'])
      .optional()
      .describe(
        'Whether the agent runs in the trial\'s container, or on this machine. Default: outside if the spec has a service of type "shell", and inside otherwise.',
      ),
    tools: z
      .strictObject({
        hook: z
          .boolean()
          .optional()
          .describe("With false, no hook is loaded into the agent's process. Default: true."),
        disposable: z
          .boolean()
          .optional()
          .describe(
            'Whether a fault may make the agent repeat a call to one of them. Default: true only in the sandbox, with no allowed host.',
          ),
      })
      .optional()
      .describe("The tools that run inside the agent's own process."),
    restart: z
      .union([z.boolean(), ...commandSchema.options])
      .optional()
      .describe(
        'Says that production starts the agent again when it dies, and may deliver a request twice. Faults then do the same. With true it is started as at first. A command is run in its place, with the same input.',
      ),
    monitor: moduleSchema
      .optional()
      .describe('A function that sees each message to and from a service, and may block it.'),
    limits: z
      .strictObject({ ...trafficLimits, traffic: trafficLimit, ...processLimits })
      .partial()
      .optional()
      .describe('Limits for one trial. Going over one ends the trial as a bounded failure.'),
    timeout: durationSchema
      .default('60s')
      .describe(
        'The time limit for one trial, with all its turns. Set-up and loading a module do not count.',
      ),
  })
  .superRefine((agent, context) => {
    const keys = agentKinds.map(({ key }) => key).filter((key) => key !== 'url' || !agent.serve);
    exactlyOneOf(keys)(agent, context);
    // Kinds may share a key, as `command` and `url` share `output`.
    const own = agentKinds.find(({ key }) => key in agent)?.options ?? {};
    const foreign = Object.keys(agent).filter((name) => !(name in own));
    for (const name of foreign) {
      const owner = [commandAgent, moduleAgent, urlAgent, serveAgent].find(({ options }) => name in options);
      if (owner) onlyWith(owner.key, [name])(agent, context);
    }
    checkRequest(agent, context);
    if (agent.serve) checkServeAgent(agent, context);
    else if (agent.url) checkUrlAgent(agent, context);
  })
  .overwrite(withPortReferences);

export type AgentOptions = z.output<typeof agentSchema>;

export function agentKindOf(options: AgentOptions): AgentKind {
  const kind = agentKinds.find(({ key }) => key in options);
  if (!kind) throw new Error('an agent has no kind');
  return kind;
}

/** The files that an agent's settings name. */
export function filesOfAgent(options: AgentOptions): FileUse[] {
  const { restart = false } = options;
  const restarting = typeof restart === 'boolean' ? [] : filesInCommand(restart);
  return [
    ...agentKindOf(options).files(options),
    ...restarting.map((use) => ({ ...use, path: ['restart'] })),
  ];
}

/** Whether the agent is a server that is already running, which Seatrial neither starts nor stops. */
export function runsElsewhere({ url, serve }: AgentOptions): boolean {
  return url !== undefined && serve === undefined;
}

/** For an agent that no sandbox can hold: its kind, as a report names it. */
export function unconfinableKind(agent: AgentOptions): string | undefined {
  if (runsElsewhere(agent)) return 'url agents';
  return agent.isolate === false ? 'module agents with "isolate: false"' : undefined;
}

/** How the agent reaches the gateway. Only the process of a module that is not isolated lasts from one trial to the next. */
export function accessOf(agent: AgentOptions, confined: boolean): AgentAccess {
  if (agent.isolate === false) return 'long-lived';
  return confined && !unconfinableKind(agent) ? 'sandboxed' : 'per-trial';
}
