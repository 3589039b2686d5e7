import { providerAt, providers } from '../../env/services/model/providers.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { SuiteChoices } from './choices.ts';
import { shippedFile } from './shipped.ts';

type Agent = NonNullable<SpecInput['agent']>;
type Service = NonNullable<SpecInput['services']>[string];

/** The agents that the suite tests, and their model. `label` goes into the run's name. */
export interface SuiteAgents {
  agents: Record<string, Agent>;
  llm?: Service;
  scripted: boolean;
  label: string;
}

/** The service writes it as each trial starts. */
export const toolsFile = '${trial.dir}/tools.json';

const shipped = {
  react: 'agents/react.mjs',
  reflexion: 'agents/reflexion.mjs',
  reference: 'reference/agent.mjs',
};

export function agentsOf(choices: SuiteChoices, dir: string): SuiteAgents {
  const { command, module, url, model, timeout = '3m' } = choices;
  const real = realModel(choices);
  const env = envOf(choices);
  if (command ?? module ?? url) {
    const own = url ? { url, body: bodyOf(choices, real !== undefined) } : { command, module, env };
    return {
      agents: { default: { ...own, timeout } },
      llm: real,
      scripted: false,
      label: model ?? 'your agent',
    };
  }
  const names = choices.agent ?? (real ? ['react' as const] : (['react', 'reflexion'] as const));
  const scripted = !real && names.some((name) => name !== 'reference');
  const script = { type: 'model' as const, script: shippedFile('reference/model.mjs', dir) };
  const agentOf = (name: keyof typeof shipped): Agent => ({
    module: shippedFile(shipped[name], dir),
    // They keep nothing between trials.
    isolate: false,
    env: { ...env, ...(scripted && { MODEL: 'script' }) },
    timeout,
  });
  return {
    agents: Object.fromEntries(names.map((name) => [name, agentOf(name)])),
    llm: scripted ? script : real,
    scripted,
    label: scripted ? 'scripted model' : (model ?? 'rules, no model'),
  };
}

function realModel({ model, upstream: given }: SuiteChoices): Service | undefined {
  if (!model && !given) return undefined;
  const upstream = given ?? 'https://api.openai.com/v1';
  const { keyVariable, host } = providers[providerAt(upstream)];
  const needsKey = URL.canParse(upstream) && host.test(new URL(upstream).hostname);
  const apiKey = needsKey || process.env[keyVariable] ? `\${env.${keyVariable}}` : undefined;
  return { type: 'model', upstream, apiKey };
}

function envOf({ tools, model, env = [] }: SuiteChoices): Record<string, string> {
  return {
    ...(tools === 'mcp'
      ? { MCP_URL: '${tools.url}', MCP_CONFIG: '${mcp.config}' }
      : { TOOLS_URL: '${tools.url}' }),
    TOOLS_FILE: toolsFile,
    ...(model && { MODEL: model }),
    ...Object.fromEntries(env.map((name) => [name, `\${env.${name}}`])),
  };
}

function bodyOf({ tools, model }: SuiteChoices, hasModel: boolean): Record<string, string> {
  return {
    input: '${input}',
    messages: '${messages}',
    session: '${trial.id}',
    [tools === 'mcp' ? 'mcpUrl' : 'toolsUrl']: '${tools.url}',
    toolsFile,
    ...(hasModel && { modelUrl: '${llm.url}/v1' }),
    ...(model && { model }),
  };
}
