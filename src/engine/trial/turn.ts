import type { AgentResult } from '../../agents/agent-kind.ts';
import type { AgentOptions } from '../../agents/index.ts';
import { mergeEnvironments } from '../../core/environment.ts';
import type { Json } from '../../core/json.ts';
import type { AgentTurn } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { extended, placeholdersIn, type Scope } from '../../core/template.ts';
import { milliseconds } from '../../core/time.ts';
import type { FaultCounts } from '../../core/trial.ts';
import { expandAll } from '../../env/sandbox/command-line.ts';
import { bytes, defaultLimits } from '../../env/sandbox/limits.ts';
import { offerMcpConfig } from '../../env/services/mcp/offer.ts';
import { Meter } from '../../gateway/meter.ts';
import { Traffic } from '../../gateway/traffic.ts';
import { inputText } from '../plan/input.ts';
import { accessOf } from './agent-access.ts';
import { AgentSession, type ContextFor } from './agent-session.ts';
import { converse, type Talk } from './conversation/converse.ts';
import { gatherStrayFiles } from './stray-files.ts';
import { stressorOf } from './stressor.ts';
import type { TrialContext } from './trial-context.ts';

/** All that came of the agent's turn. */
export interface Turn extends AgentTurn {
  input: string;
  result: AgentResult;
  steps: Step[];
  /** Only in a conversation. */
  talk?: Talk;
  /** At ε > 0: whether the agent read its input in no turn. */
  inputUnread: boolean;
  faultCounts: FaultCounts;
  /** The places in `faults.use` of those that applied to some call. */
  faultsInReach: number[];
  /** What went wrong on our side. */
  mishaps: string[];
  warnings: string[];
}

/** Runs the agent, with the gateway between it and the trial's services. */
export async function takeTurn(context: TrialContext): Promise<Turn> {
  const { planned, run, slot, services, dir, signal } = context;
  const { key, task } = planned;
  const { gateway } = slot;
  const options = run.spec.agents[key.agent];
  if (!options) throw new Error(`the spec has no agent "${key.agent}"`);

  await gateway.admit(accessOf(options, run.sandbox), signal);
  const viaGateway = extended(context.scope, gateway.references(services.running));
  const input = inputText(planned, viaGateway);
  const home = slot.folder('agent');
  const offered = extended(viaGateway, offerMcpConfig(run.spec.services, viaGateway.references, home));

  const inReach = new Set<number>();
  const stressor = await stressorOf(context, inReach);
  const allowed = options.limits?.traffic ?? defaultLimits.traffic;
  const meter = new Meter({ ...options.limits, traffic: { bytes: bytes(allowed), text: allowed } });
  const isMetered = run.services.some(({ traits }) => traits.wire);
  const { watchers } = run.kinds;
  const watch = (step: Step): unknown =>
    Promise.all(watchers.map((watcher) => watcher(run.redact(structuredClone(step)), key)));
  const traffic = new Traffic(stressor, meter, services.snapshots(), watchers.length > 0 ? watch : undefined);

  const turns = { begun: 0, unread: 0 };
  const watchesInput = key.epsilon > 0 && !namesInput(options);
  const contextFor: ContextFor = async (input, messages) => {
    turns.begun++;
    const scope = extended(offered, { input, messages: JSON.stringify(messages) });
    return {
      input,
      messages,
      conversing: planned.conversation !== undefined,
      scope,
      env: await gateway.environment(environmentOf(options, scope, context), home),
      dir,
      cwd: (task.workspace ?? run.spec.workspace) ? dir : run.dir,
      start: (launch) =>
        run.sandbox.start(launch, {
          writable: [dir, home, ...services.exposedFolders(slot)],
          gateway,
          folder: run.inPlace ? undefined : services.agentFolder,
        }),
      onInputUnread: watchesInput ? () => turns.unread++ : undefined,
      overdue: gateway.overdue,
      signal: isMetered ? AbortSignal.any([signal, meter.signal]) : signal,
    };
  };
  const agent = slot.agent(options);
  const session = new AgentSession(agent, contextFor, milliseconds(options.timeout), () =>
    traffic.restartClock(),
  );
  gateway.connect(traffic, services.running);
  const ended = await converse({ input, scope: viaGateway, agent: session, traffic }, context)
    .finally(() => agent.endTrial?.(signal))
    .finally(() => traffic.awaitArrivals())
    .then((ending) => ({ ...ending, warnings: gateway.warnings(ending.result.stderr) }))
    .finally(() => gateway.disconnect());
  const steps = await traffic.close(milliseconds(options.timeout), signal);
  const stray = gatherStrayFiles(context);
  traffic.changedDirectly(stray.changes);

  const { stderr } = ended.result;
  const result: AgentResult = meter.overLimit
    ? { ending: 'failed', how: 'over-limit', reason: meter.overLimit, stderr }
    : ended.result;
  return {
    input,
    result,
    steps,
    talk: ended.talk,
    durationMs: session.durationMs,
    timedOut: result.ending === 'failed' && result.how === 'timed-out',
    inputUnread: turns.unread > 0 && turns.unread === turns.begun,
    faultCounts: stressor.counts,
    faultsInReach: [...inReach].sort((a, b) => a - b),
    // An agent that failed has failed, whatever checks could not see.
    mishaps: [
      ...traffic.mishaps,
      ...(result.ending === 'answered' ? [...traffic.unfinishedWrites.map(unfinished), ...stray.blind] : []),
    ],
    warnings: ended.warnings,
  };
}

function unfinished({ index, name, service }: Step): string {
  return `service "${service}" was still working on step ${index} (${name}) long after the agent ended, so checks may not see that write. Have the agent wait for its calls, or the service finish sooner.`;
}

/** Whether the agent's settings hand it the input, in an argument, a variable or a body. */
function namesInput(options: AgentOptions): boolean {
  return placeholdersIn(options as Json).some(
    ({ type, name }) => type === 'reference' && (name === 'input' || name === 'messages'),
  );
}

function environmentOf(
  { env }: AgentOptions,
  scope: Scope,
  { run, slot, services }: TrialContext,
): Record<string, string> {
  // With several models, the first in the spec is the one that the SDKs' variables lead to.
  const provided = Object.assign({}, ...run.services.map(({ traits }) => traits.agentEnv).reverse());
  return mergeEnvironments(
    slot.environment('agent'),
    services.env,
    expandAll({ ...provided, ...env }, scope),
  );
}
