// An app that Seatrial serves outlasts the agent's turns, so that checks can ask it. Its calls are then no part of the trial.

import type { Agent, ServedApp } from '../../agents/agent-kind.ts';
import { accessOf } from '../../agents/index.ts';
import { HarnessError } from '../../core/errors.ts';
import type { Ability, Service } from '../../core/service.ts';
import { extended } from '../../core/template.ts';
import type { Stressor } from '../../gateway/faults/injector.ts';
import { Meter } from '../../gateway/meter.ts';
import { Snapshots } from '../../gateway/snapshots.ts';
import { Traffic } from '../../gateway/traffic.ts';
import { asksApp } from '../../spec/services.ts';
import { inputText } from '../plan/input.ts';
import { agentOf, type TrialContext } from './context.ts';
import { offeredScope, surroundingsOf } from './surroundings.ts';

/** The apps that a check is waiting for. */
const asked = new WeakSet<ServedApp>();

/** The service that a check means, which may be the agent's own app. */
export function serviceFor(ability: Ability, name: string | undefined, context: TrialContext): Service {
  const { run, slot, services } = context;
  const isApp = ability === 'get' && asksApp(name, run.spec.agents, run.spec.services);
  const { app }: Partial<Agent> = isApp ? slot.agent(agentOf(context)) : {};
  if (!app) return services.withAbility(ability, name);
  return {
    references: {},
    async get(path) {
      asked.add(app);
      try {
        if (!app.started) await startIdle(app, context);
        return await app.get(path);
      } finally {
        asked.delete(app);
      }
    },
    stop: async () => {},
  };
}

/**
 * Lets the app reach its services with no fault and no record, since it may need them to answer a check. A write that no
 * check asked for is the agent's work, come too late. It is noted, and kept from changing what the checks see.
 */
export function asideTraffic(app: ServedApp, { slot, restrictions }: TrialContext): Traffic {
  const stressor: Stressor = {
    counts: { calls: 0, delivered: 0, followOn: 0 },
    async deliver({ service, kind, effect }, forward) {
      const isLate =
        (app.timedOut || !asked.has(app)) && (kind === 'model' || (kind === 'tool' && effect === 'write'));
      // A trial that timed out has failed already, as a command's does when it is killed.
      if (isLate && !app.timedOut) slot.gateway.lateCalls.note(service);
      const reply = isLate || restrictions?.outOfReach(service) ? null : await forward();
      return { reply, fault: null, followOn: false };
    },
  };
  return new Traffic(stressor, new Meter(), new Snapshots([]));
}

/** Starts the app for a control, in which the agent takes no turn. */
async function startIdle(app: ServedApp, context: TrialContext): Promise<void> {
  const { planned, run, slot, services, signal } = context;
  await slot.gateway.admit(accessOf(agentOf(context), run.driver.confined), signal);
  const scope = await offeredScope(context);
  slot.serving = app;
  slot.gateway.connect(asideTraffic(app, context), services.running);
  const failure = await app.start(
    await surroundingsOf(context, extended(scope, { input: inputText(planned, scope), messages: '[]' })),
  );
  if (failure && failure.ending !== 'answered')
    throw new HarnessError(`the agent ${failure.reason}\n${failure.stderr}`.trim());
}
