import { Document, isMap, isNode, isScalar, visit } from 'yaml';
import type { HttpRequest } from '../../core/call.ts';
import type { SpecPath } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { CommandLine } from '../../core/schemas.ts';
import { literal } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { writesBesideModel } from '../../env/services/model/read-only.ts';
import { modelApiFor } from '../../gateway/protocols/models/index.ts';
import { parsed } from '../../gateway/protocols/models/protocol.ts';
import { readHttp } from '../../gateway/protocols/operations.ts';
import type { Language } from './language.ts';
import { recordingsOf } from './recordings.ts';
import { Secrets } from './secrets.ts';
import { servedBy } from './served-app.ts';
import { type DraftService, draftServices } from './services.ts';
import type { WatchedRun, WatchOptions } from './watch.ts';

const examples: Record<Language, { mcp: string; http: string }> = {
  javascript: { mcp: 'command: [node, server.mjs]', http: 'command: [node, api.mjs]' },
  python: { mcp: 'command: [python, server.py]', http: 'module: ./api.py#app' },
};

function unseenServices(language: Language): string {
  return `No service was seen. Each that you add is fresh for every trial, recorded, and can be faulted.
services:
  tools: { type: mcp, ${examples[language].mcp} }
  db: { type: postgres, fixture: schema.sql }
  api: { type: http, ${examples[language].http} }
Give the agent their addresses under its "env": \${mcp.config} (an mcpServers file), \${db.url}, \${api.url}.`;
}

function unreadHosts(hosts: readonly string[]): string {
  return `These did not speak HTTP, so their reads cannot be told from their writes. To let every trial reach them:
network: { allow: ${JSON.stringify(hosts)} }`;
}

/** A commented spec for a command that was watched, and what its user must know before running it. */
export function draftSpec(
  watching: WatchOptions,
  seen: WatchedRun,
  language: Language = 'javascript',
): { text: string; recordings: Record<string, string>; warnings: string[] } {
  const { command, input, env } = watching;
  const secrets = new Secrets(
    env,
    [command].flat(),
    seen.calls.map(({ request }) => request),
  );
  const services = draftServices(seen.calls, watching, secrets);
  const hidden: CommandLine =
    typeof command === 'string' ? secrets.hiddenIn(command) : command.map((word) => secrets.hiddenIn(word));
  // Where one service wants a stand-in and another the real value, the real one must win.
  const agentEnv = services
    .flatMap((service) => Object.entries(service.agentEnv))
    .sort(([, a], [, b]) => Number(a.startsWith('$')) - Number(b.startsWith('$')));
  const document = new Document({
    version: 1,
    agent: {
      ...(seen.app ? servedBy(hidden, seen.app) : { command: hidden }),
      ...(seen.prompt && { conversation: { prompt: seen.prompt } }),
      ...(agentEnv.length > 0 && { env: Object.fromEntries(agentEnv) }),
      timeout: `${Math.max(1, Math.ceil((4 * seen.durationMs) / 60_000))}m`,
    },
    ...(services.length > 0 && {
      services: Object.fromEntries(services.map(({ name, settings }) => [name, settings])),
    }),
    tasks: [
      {
        id: 'first',
        input: secrets.hiddenIn(literal(input)),
        expect: draftChecks(services, { input, answer: seen.answer }, secrets),
      },
    ],
    trials: 3,
    epsilon: [0],
    lambda: [0],
  });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar);
    },
  });
  document.commentBefore = ' Written by "seatrial init" from one run. Read it through, then: seatrial run';
  const advice = [
    ...(services.length === 0 ? [unseenServices(language)] : []),
    ...(seen.tunnels.length > 0 ? [unreadHosts(seen.tunnels)] : []),
  ];
  if (advice.length > 0) document.comment = advice.join('\n\n').replace(/^/gm, ' ');
  for (const [path, comment] of commentsFor(services, seen)) annotate(document, path, comment);
  return {
    text: document.toString({ flowCollectionPadding: false, lineWidth: 0 }),
    recordings: recordingsOf(services, secrets),
    warnings: warningsFor(services, seen, secrets),
  };
}

function commentsFor(services: readonly DraftService[], { prompt, app }: WatchedRun): [SpecPath, string][] {
  const talk = app
    ? 'The app is started for each trial. Each message is a POST to "url".'
    : prompt
      ? 'The input is typed at the prompt; what it prints before the next prompt is the answer.'
      : 'The input is on stdin and in ${input}; stdout is the answer.';
  return [
    [
      ['agent'],
      `${talk}\nThe agent inherits only PATH, locale and time zone: put whatever else it reads under "env".`,
    ],
    [
      ['services'],
      'Calls to these are recorded, and can be faulted. "host" catches an address that the agent has built in.',
    ],
    ...services.map(({ name, settings, har }): [SpecPath, string] => [
      ['services', name],
      settings.type === 'model'
        ? 'A real model, so trials cost money. The agent gets a stand-in for any key.\n"readOnly" stops the run at any write to that server which is not a call to the model.'
        : har
          ? 'Plays back what this run saw, so the real service is not called. Any other request makes its trial errored.\nTo answer more, use "openapi", "module", "command", or the "url" of a test copy.'
          : 'It gave no reply to record, so this is the real service. "readOnly" stops the run at the first write.',
    ]),
    [['tasks'], 'The checks are guesses from what this run did. Make them say what must be true afterwards.'],
    [['trials'], 'Enough to see that it works. For figures to trust, use 30 or more.'],
    [['epsilon'], 'Remove these two lines to add reworded input (epsilon) and faults (lambda).'],
  ];
}

function annotate(document: Document, path: SpecPath, comment: string): void {
  const parent = path.length > 1 ? document.getIn(path.slice(0, -1)) : document.contents;
  const key = isMap(parent) && parent.items.find((pair) => String(pair.key) === path.at(-1))?.key;
  if (!isNode(key)) return;
  key.commentBefore = comment.replace(/^/gm, ' ');
  key.spaceBefore = path.length === 1;
}

function warningsFor(services: readonly DraftService[], seen: WatchedRun, { unset }: Secrets): string[] {
  const recordings = services.flatMap(({ har }) => har ?? []);
  const written = services
    .filter(
      ({ settings, calls }) =>
        settings.type === 'model' && calls.some(({ request }) => writesBesideModel(request)),
    )
    .map(({ settings }) => String(settings.upstream));
  return [
    ...seen.warnings,
    seen.calls.length === 0 &&
      'No HTTP call was seen, so the spec has no service to record or fault. An MCP server over stdio, a local database and a client that ignores HTTPS_PROXY are not seen: fill in the services at the end of the spec.',
    !seen.answer.trim() && 'The command printed no answer.',
    recordings.length > 0 &&
      `Real replies are in ${listed(recordings)}. Keys and cookies were removed, but look for personal data before you commit.`,
    written.length > 0 &&
      `The command wrote to ${listed(written)}, beside its calls to the model. The spec will stop at the first write until you remove "readOnly".`,
    seen.tunnels.length > 0 &&
      `The command reached ${listed(seen.tunnels)} without HTTP. The spec does not allow that until you add the "network" line at its end.`,
    unset.size > 0 &&
      `The command used a key that is not in the environment. Set ${listed([...unset])} before you run the spec.`,
  ].filter((warning) => warning !== false);
}

const mostCalls = 6;

/** Checks that the watched run would have passed: the calls that worked, and an answer. */
function draftChecks(
  services: readonly DraftService[],
  { input, answer }: { input: string; answer: string },
  secrets: Secrets,
): JsonObject[] {
  const called = services
    .filter(({ settings }) => settings.type === 'http')
    .flatMap(({ name, calls }) => {
      const routes = calls
        .filter(({ reply }) => reply !== null && reply.status < 300)
        .flatMap(({ request }) => patternsFor(request, secrets));
      return [...new Set(routes)].map((route) => ({ called: route, service: name }));
    });
  // An id that the user gave and the answer repeats is likely to be there in any right answer.
  const echoed = input
    .match(/[\p{L}\d_-]*\d[\p{L}\d_-]*/gu)
    ?.find((word) => word.length > 1 && answer.includes(word) && !secrets.areIn(input));
  const said =
    answer.trim() || called.length === 0 ? [{ answer: true, ...(echoed && { contains: echoed }) }] : [];
  const tools = toolsRun(services).map((name) => ({ called: literal(name) }));
  return [...[...called, ...tools].slice(0, mostCalls), ...said];
}

/** One route of a GraphQL or JSON-RPC API serves every operation, so a check on it would pass on any of them. */
function patternsFor(request: HttpRequest, secrets: Secrets): string[] {
  const { operations = [] } = readHttp(request);
  const named = operations.flatMap(({ type, fields }) =>
    fields.map(({ name }) => literal(`${type} ${name}`)),
  );
  return named.length > 0 ? named : [`${request.method} ${generalised(request.path, secrets)}`];
}

/** The tools whose results the model was given. That shows those which run inside the agent, and make no call of their own. */
function toolsRun(services: readonly DraftService[]): string[] {
  const prompts = services
    .flatMap(({ calls }) => calls)
    .flatMap(({ request }) => modelApiFor(request)?.readPrompt(parsed(request), () => []) ?? []);
  const offered = prompts.flatMap(({ tools }) => tools.map(({ name }) => name));
  const answered = prompts.flatMap(({ messages }) =>
    messages.flatMap(({ role, name }) => (role === 'tool' && name) || []),
  );
  return [...new Set(answered)].filter((name) => offered.includes(name));
}

/** A path with `*` for each part that is not a plain word: an id, or perhaps a key. */
function generalised(path: string, secrets: Secrets): string {
  const [pathname = ''] = path.split('?');
  return pathname
    .split('/')
    .map((part) => (/^(v\d\w{0,6}|[A-Za-z._-]{0,24})$/.test(part) && !secrets.areIn(part) ? part : '*'))
    .join('/');
}
