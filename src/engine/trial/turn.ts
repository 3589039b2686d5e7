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
import { converse, type Talk } from './conversation/converse.ts';
import { type JobFor, Respondent } from './respondent.ts';
import type { Setting } from './setting.ts';
import { gatherStrayFiles } from './stray-files.ts';
import { stressorOf } from './stressor.ts';
import { tenancyOf } from './tenancy.ts';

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
export async function takeTurn(setting: Setting): Promise<Turn> {
  const { planned, stage, slot, world, dir, signal } = setting;
  const { key, task } = planned;
  const { gateway } = slot;
  const options = stage.spec.agents[key.agent];
  if (!options) throw new Error(`the spec has no agent "${key.agent}"`);

  await gateway.admit(tenancyOf(options, stage.sandbox), signal);
  const viaGateway = extended(setting.scope, gateway.references(world.running));
  const input = inputText(planned, viaGateway);
  const home = slot.folder('agent');
  const offered = extended(viaGateway, offerMcpConfig(stage.spec.services, viaGateway.references, home));

  const inReach = new Set<number>();
  const stressor = await stressorOf(setting, inReach);
  const allowed = options.limits?.traffic ?? defaultLimits.traffic;
  const meter = new Meter({ ...options.limits, traffic: { bytes: bytes(allowed), text: allowed } });
  const isMetered = stage.services.some(({ traits }) => traits.wire);
  const { watchers } = stage.kinds;
  const watch = (step: Step): unknown =>
    Promise.all(watchers.map((watcher) => watcher(stage.redact(structuredClone(step)), key)));
  const traffic = new Traffic(stressor, meter, world.snapshots(), watchers.length > 0 ? watch : undefined);

  const turns = { begun: 0, unread: 0 };
  const watchesInput = key.epsilon > 0 && !namesInput(options);
  const jobFor: JobFor = async (input, messages) => {
    turns.begun++;
    const scope = extended(offered, { input, messages: JSON.stringify(messages) });
    return {
      input,
      messages,
      conversing: planned.conversation !== undefined,
      scope,
      env: await gateway.environment(environmentOf(options, scope, setting), home),
      dir,
      cwd: (task.workspace ?? stage.spec.workspace) ? dir : stage.dir,
      start: (launch) =>
        stage.sandbox.start(launch, {
          writable: [dir, home, ...world.exposedFolders(slot)],
          gateway,
          folder: stage.inPlace ? undefined : world.agentFolder,
        }),
      onInputUnread: watchesInput ? () => turns.unread++ : undefined,
      overdue: gateway.overdue,
      signal: isMetered ? AbortSignal.any([signal, meter.signal]) : signal,
    };
  };
  const agent = slot.agent(options);
  const respondent = new Respondent(agent, jobFor, milliseconds(options.timeout), () =>
    traffic.restartClock(),
  );
  gateway.connect(traffic, world.running);
  const ended = await converse({ input, scope: viaGateway, agent: respondent, traffic }, setting)
    .finally(() => agent.endTrial?.(signal))
    .finally(() => traffic.awaitArrivals())
    .then((ending) => ({ ...ending, warnings: gateway.warnings(ending.result.stderr) }))
    .finally(() => gateway.disconnect());
  const steps = await traffic.close(milliseconds(options.timeout), signal);
  const stray = gatherStrayFiles(setting);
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
    durationMs: respondent.durationMs,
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
  { stage, slot, world }: Setting,
): Record<string, string> {
  // With several models, the first in the spec is the one that the SDKs' variables lead to.
  const provided = Object.assign({}, ...stage.services.map(({ traits }) => traits.agentEnv).reverse());
  return mergeEnvironments(slot.environment('agent'), world.env, expandAll({ ...provided, ...env }, scope));
}
