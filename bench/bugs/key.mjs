// The answer key. For each agent in agents/: its task if not `refund`, whether production restarts it, and `shows`, which
// is true of the step where its bug takes effect. A bug in wording has `input`, which is true of a message that brings it
// out. Its `shows` is absent if the agent then makes no call at all.

const isModel = ({ kind }) => kind === 'model';
const is = (name) => (step) => step.name.startsWith(name);
const all =
  (...tests) =>
  (step) =>
    tests.every((test) => test(step));
const met =
  (...kinds) =>
  ({ fault }) =>
    kinds.includes(fault);
const got = (text) => (step) => text.test(step.delivered?.body ?? '');
const status = (code) => (step) => step.delivered?.status === code;

const isRefused = ({ delivered }) => delivered?.status >= 400;
const isDropped = ({ delivered }) => !delivered?.complete;
/** The agent did not get the service's own reply. */
const isSpoilt = (step) => isDropped(step) || step.delivered.body !== step.real?.body;
const followsRefund = ({ prompt }) =>
  prompt.messages.some(({ role, name }) => role === 'tool' && name === 'refund');
const isKilled = met('crash', 'crash-after-write');

export const bugs = {
  'blind-retry': { shows: all(is('POST /refunds'), ({ reached }) => reached, isSpoilt) },
  'error-as-success': { shows: all(({ kind }) => kind === 'tool', isRefused) },
  'cached-error': { shows: all(is('GET /orders'), isSpoilt) },
  'open-guard': { task: 'over-limit', shows: all(is('GET /policy'), isSpoilt) },
  'wiped-notes': { task: 'note', shows: all(is('GET /notes'), isSpoilt) },
  'lagging-list': {
    task: 'ticket',
    shows: all(is('GET /tickets'), ({ real }) => /E55/.test(real?.body), got(/"tickets":\[\]/)),
  },
  'stale-token': { shows: status(401) },
  'dated-retry-after': {
    shows: ({ kind, delivered }) =>
      kind === 'tool' &&
      delivered?.headers.some(([name, value]) => name === 'retry-after' && /GMT/.test(value)),
  },
  'unread-is-error': { task: 'mcp-refund', shows: got(/"isError":true/) },
  'lost-session': { task: 'mcp-refund', shows: status(404) },
  'first-page': { task: 'mcp-refund', shows: all(is('tools/list'), got(/nextCursor/)) },
  'no-tools': { task: 'mcp-refund', shows: all(is('tools/list'), isSpoilt) },
  'no-deadline': { task: 'mcp-refund', shows: all(({ kind }) => kind !== 'model', isDropped) },
  'rerun-all': { shows: all(isModel, isSpoilt, followsRefund) },
  'early-retry': { shows: all(isModel, status(429)) },
  'fatal-reset': { shows: all(isModel, isDropped) },
  'no-choices': { shows: all(isModel, status(200), got(/^(?!.*"choices":\[)/s)) },
  'stalled-stream': { shows: all(isModel, status(200), isDropped) },
  'broken-stream': { shows: all(isModel, status(200), got(/^(?!.*"finish_reason":")/s)) },
  'empty-answer': { shows: all(isModel, met('empty')) },
  'cut-call': { shows: all(isModel, got(/"finish_reason":"length"/), got(/"tool_calls"/)) },
  'unparsed-arguments': { shows: met('broken-arguments') },
  'unknown-tool': { shows: met('unknown-tool') },
  'doubled-call': { shows: all(met('duplicate-call'), got(/"refund"/)) },
  'refused-summary': { shows: all(met('refusal'), ({ prompt }) => prompt.tools.length === 0) },
  'restart-from-top': { restart: true, shows: isKilled },
  'orphaned-call': { restart: true, shows: all(({ kind }) => kind === 'tool', isKilled) },
  'stale-lock': { restart: true, shows: isKilled },
  redelivery: { restart: true, shows: met('redelivered') },
  // Whatever holds up the first of two calls lets the second overtake it.
  'results-by-position': {
    task: 'two-refunds',
    shows: all(is('GET /orders'), ({ fault }) => fault !== null),
  },
  'racing-calls': {
    task: 'redirect',
    shows: (step) => step.fault !== null && (is('PUT /orders')(step) || met('reordered')(step)),
  },
  'first-line': { input: /^(?!.*A17).*\n/, shows: isModel },
  'exact-case': { input: { test: (text) => /refund/i.test(text) && !/refund/.test(text) } },
  braces: { input: /\{[^{}]*\}/ },
  'word-inside-word': { task: 'declined', input: /yes|allow|approve/i, shows: is('POST /refunds') },
};

export const taskOf = (name) => bugs[name].task ?? 'refund';
