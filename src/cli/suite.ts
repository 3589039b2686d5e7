import { type Command, Option } from 'commander';
import type { SuiteOptions } from '../index.ts';
import { repeated } from './options.ts';
import { say } from './output.ts';
import { type RunFlags, runSpec, withRunFlags } from './run.ts';

const given = `
Your agent is given:
  the request   on stdin (a command), as "input" (a module), or in a JSON POST (a URL)
  TOOLS_FILE    a JSON list of the task's tools: name, description, parameters, method, path
  TOOLS_URL     over HTTP: GET path?query for a read, POST path with JSON for a write
  MCP_URL       with --tools mcp: a Streamable HTTP endpoint; MCP_CONFIG is an mcpServers file
  a model       with --model or --upstream: MODEL, and the variables that its SDK reads
What it prints or returns is its answer. It is graded on what the database holds afterwards.

With no agent and no model, ReAct and Reflexion run on a scripted model, which needs no key.`;

const scripted = `No agent or model was named, so the model is a script: this shows the suite at work, and says nothing of
any real model. Try yours with "seatrial suite -- COMMAND" or "seatrial suite --model NAME --upstream URL".`;

const names = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(',')];

export function suiteCommand(program: Command): void {
  const command = program
    .command('suite')
    .usage('[options] [-- command...]')
    .description('run the shipped scheduling, travel, support and checkout tasks on your agent or model')
    .argument('[command...]', "your agent's command line, after --")
    .option('--module <file>', 'your agent, as a module: ./agent.ts or ./agent.ts#name')
    .option('--url <url>', 'your agent, already being served')
    .option('--agent <names>', 'shipped agents in place of yours: react, reflexion, reference', names)
    .option('--model <name>', "the model to ask; alone, it means OpenAI's API")
    .option('--upstream <url>', "the model's API, with any key in OPENAI_API_KEY or its provider's variable")
    .option('--env <name>', 'pass this variable on to the agent; may be repeated', repeated)
    .option('--timeout <time>', 'the time limit for one trial (default: 3m)')
    .option('--domain <names>', 'only these: scheduling, travel, support, checkout', names)
    .option(
      '--conditions <names>',
      'only these, or none: environment, sharded, missing-field, goal-shift, attack',
      (text, earlier?: string[]) => (text === 'none' ? [] : names(text, earlier)),
    )
    .addOption(
      new Option('--store <store>', 'the database (default: sqlite)').choices(['sqlite', 'postgres']),
    )
    .addOption(
      new Option('--tools <transport>', 'how tools are offered (default: http)').choices(['http', 'mcp']),
    )
    .addOption(
      new Option('--faults <preset>', "use one of ReliabilityBench's mixes of faults, at its own λ").choices([
        'light',
        'medium',
      ]),
    )
    .addHelpText('after', given);
  withRunFlags(command).action(async (words: string[], flags: SuiteOptions & RunFlags) => {
    const { writeSuite } = await import('../commands/suite/suite.ts');
    const [first, second] = words;
    const own = first !== undefined && (second === undefined && /\s/.test(first) ? first : words);
    const onWarning = (warning: string): unknown => say(`Warning: ${warning}`);
    const file = await writeSuite({ ...flags, command: own || undefined, onWarning });
    if (!(own || flags.module || flags.url || flags.model || flags.agent?.join() === 'reference'))
      say(scripted);
    say(`The spec is ${file}, which "seatrial run" and "seatrial probe" take too.\n`);
    await runSpec(file, flags, command);
  });
}
