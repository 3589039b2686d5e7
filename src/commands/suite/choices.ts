import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { commandSchema } from '../../core/schemas.ts';
import { listed } from '../../core/text.ts';
import { durationSchema } from '../../core/time.ts';
import { presetNames } from '../../gateway/faults/mix.ts';
import { Mistakes } from '../../spec/mistakes.ts';
import { parse } from '../../spec/parse.ts';
import { Secrets } from '../init/secrets.ts';

export const domainNames = ['scheduling', 'travel', 'support', 'checkout'] as const;
export const conditionNames = ['environment', 'sharded', 'missing-field', 'goal-shift', 'attack'] as const;

const text = z.string().min(1);
const variable = z
  .string()
  .regex(
    /^[A-Za-z_]\w*$/,
    'must be only the name of a variable of your shell, so that no value is written down.',
  );

const choicesSchema = z
  .object({
    /** Your agent, as a command. */
    command: commandSchema,
    /** Your agent, as a module: `./agent.ts` or `./agent.ts#name`. */
    module: text,
    /** Your agent, already being served. */
    url: text,
    /** Shipped agents, in place of yours. Default: `react` on a real model, and with `reflexion` on the script. */
    agent: z.array(z.enum(['react', 'reflexion', 'reference'])).min(1),
    /** The model to ask. Alone, it means OpenAI's API. */
    model: text,
    /** The base URL of the model's API. Its key is read from the provider's usual variable. */
    upstream: text,
    /** Names of variables to pass on to the agent. */
    env: z.array(variable),
    /** For one trial. Default: 3m. */
    timeout: durationSchema,
    /** Default: all four. */
    domain: z.array(z.enum(domainNames)).min(1),
    /** Default: all, except on the script. */
    conditions: z.array(z.enum(conditionNames)),
    store: z.enum(['sqlite', 'postgres']),
    tools: z.enum(['http', 'mcp']),
    /** A preset, in place of the default mix. */
    faults: z.enum(presetNames),
    /** As for `run`. The gate then has no rule on what these leave out. */
    quick: z.boolean(),
    task: z.array(text),
  })
  .partial();

/** What decides the suite's spec. */
export type SuiteChoices = z.output<typeof choicesSchema>;

export function parseChoices(options: unknown): SuiteChoices {
  const mistakes = new Mistakes();
  const choices = parse(choicesSchema, options, { placeOf: () => ({ file: 'option' }) }, mistakes) ?? {};
  mistakes.throwIfAny();
  const { command, module, url, agent, model, upstream, env } = choices;
  const given = Object.entries({ 'a command': command, '--module': module, '--url': url, '--agent': agent });
  const agents = given.flatMap(([name, value]) => (value ? name : []));
  if (agents.length > 1) throw new InputError(`${listed(agents)} each name the agent. Give one of them.`);
  if (upstream && !model && !(command ?? module ?? url))
    throw new InputError('--upstream needs --model NAME: the model to ask there.');
  if (url && env) throw new InputError('--env cannot reach an agent that is already running. Leave it out.');
  return choices;
}

/** The spec is a file that may be committed, so a key in a command or an address becomes the variable that holds it. */
export function withoutSecrets({ command, url, upstream, ...choices }: SuiteChoices): SuiteChoices {
  const words = [command ?? [], url ?? [], upstream ?? []].flat();
  const secrets = new Secrets(process.env as Record<string, string>, words, []);
  const hide = (word: string): string => secrets.hiddenIn(word);
  const hidden = {
    command: Array.isArray(command) ? command.map(hide) : command && hide(command),
    url: url && hide(url),
    upstream: upstream && hide(upstream),
  };
  if (secrets.unset.size > 0)
    throw new InputError(
      'the command or address seems to hold a key or password, which would be written to the spec. Export it as a variable of your shell, and run this again.',
    );
  return { ...choices, ...hidden };
}
