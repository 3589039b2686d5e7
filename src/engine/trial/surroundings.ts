import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Surroundings } from '../../agents/agent-kind.ts';
import { mapValues } from '../../core/json.ts';
import { extended, type Scope } from '../../core/template.ts';
import { expandAll, mergeEnvironments } from '../../env/sandbox/command-line.ts';
import { offerMcpConfig } from '../../env/services/mcp/offer.ts';
import type { Traits } from '../../env/services/service-kind.ts';
import { runsOutside } from '../../spec/containers.ts';
import { agentOf, agentScope, type TrialContext } from './context.ts';
import { withHooks } from './tools.ts';

/** What the agent's settings may refer to, but for its input. Ask once the gateway has admitted the trial. */
export async function offeredScope(context: TrialContext): Promise<Scope> {
  const { run, slot } = context;
  const scope = agentScope(context);
  return extended(scope, {
    ...offerMcpConfig(run.spec.services, scope.references, slot.folder('agent')),
    ...(await slot.agent(agentOf(context)).app?.reserve()),
  });
}

/** Where the agent's programs run, and how they are led to the gateway. */
export async function surroundingsOf(context: TrialContext, scope: Scope): Promise<Surroundings> {
  const { planned, run, slot, environment, dir, signal } = context;
  const env = await slot.gateway.environment(withHooks(envOf(scope, context), context), slot.folder('agent'));
  const { container } = environment;
  const inContainer = container !== undefined && !runsOutside(agentOf(context), run.spec);
  const startsInTrial = container ? inContainer : (planned.task.workspace ?? run.spec.workspace);
  return {
    scope,
    env: inContainer ? await container.variables(env) : env,
    inContainer,
    dir,
    cwd: startsInTrial ? dir : run.dir,
    exec: (launch) => environment.exec(launch, 'agent'),
    keep: environment.keep,
    connect: environment.connect,
    signal,
  };
}

/** On a cloud's machine, an SDK that has no key asks a metadata server for the machine's own. These turn that off. */
const noMachineCredentials = {
  AWS_EC2_METADATA_DISABLED: 'true',
  // Google's libraries for JavaScript and for Python.
  METADATA_SERVER_DETECTION: 'none',
  NO_GCE_CHECK: 'true',
  // Azure's have no switch, but take another address for the server. No name under .invalid resolves.
  AZURE_POD_IDENTITY_AUTHORITY_HOST: 'http://managed-identity-is-off.invalid',
};

function envOf(scope: Scope, context: TrialContext): Record<string, string> {
  const { run, slot, services } = context;
  // With several models, the first in the spec is the one that the SDKs' variables lead to.
  // Any stand-in key will do for a model, so a store's own AWS key comes before it.
  const isModel = ({ abilities }: Traits): number => Number(abilities.includes('model-calls'));
  const lastFirst = run.services
    .map(({ traits }) => traits)
    .sort((a, b) => isModel(a) - isModel(b))
    .reverse();
  const provided = Object.assign({}, ...lastFirst.map(({ agentEnv }) => agentEnv));
  const files = expandAll(Object.assign({}, ...lastFirst.map(({ agentFiles }) => agentFiles)), scope);
  const paths = mapValues(files, (content, variable) => {
    const file = join(slot.folder('agent'), variable.toLowerCase());
    // The agent may have left a link there, which must not be written through.
    rmSync(file, { recursive: true, force: true });
    writeFileSync(file, content, { mode: 0o600, flag: 'wx' });
    return file;
  });
  return mergeEnvironments(
    slot.env('agent'),
    noMachineCredentials,
    services.env,
    paths,
    expandAll({ ...provided, ...agentOf(context).env }, scope),
  );
}
