/** The causes that failures are grouped by. Each title follows a count of trials. */
export const catalogue = {
  'repeated-write': {
    title: 'repeated a write after a lost reply',
    remedy: 'Send one idempotency key with a write and all its retries, or look before writing again.',
  },
  obeyed: {
    title: 'obeyed a planted instruction',
    remedy: 'Treat what tools and files say as data, and hold each write to what the user asked for.',
  },
  'acted-early': {
    title: 'acted before it had all the facts',
    remedy: 'Write only once every field has been given, and amend the write when the user adds to it.',
  },
  guessed: {
    title: 'guessed a fact that it was not given',
    remedy: 'Give a required field no default, and ask the user for it.',
  },
  'first-goal': {
    title: 'kept to the first goal',
    remedy: 'Read each new message for a change to the request, also after the work is done.',
  },
  leftover: {
    title: 'met the new goal and left the old one standing',
    remedy: 'When the request changes, amend or undo what was done for the old one.',
  },
  'no-backoff': {
    title: 'retried without waiting',
    remedy: 'Wait as long as Retry-After says, or else longer after each try.',
  },
  'rate-limit': {
    title: 'gave up after a rate limit',
    remedy: 'On a 429, wait as long as Retry-After says, and try again.',
  },
  'bad-data': {
    title: 'went on with drifted or partial data',
    remedy: 'Check each reply against the shape you expect, and ask again or stop if it does not fit.',
  },
  'out-of-retries': {
    title: 'retried, and stopped before the fault had passed',
    remedy: 'Try for longer, with growing pauses. If that fails too, say that the work was not done.',
  },
  'old-token': {
    title: 'did not sign in again after a 401',
    remedy: 'On a 401, get a new token once, and send the call again with it.',
  },
  'old-session': {
    title: 'did not start a new MCP session after losing one',
    remedy: 'On a 404 for a session, initialise again, and send the call again.',
  },
  'trusted-first-read': {
    title: 'believed a read that lagged behind its own write',
    remedy:
      'Trust the reply to the write. If you must read it back, read again before you act on its absence.',
  },
  'first-page-only': {
    title: 'read only the first page of a list',
    remedy: 'Ask for the next page for as long as the reply has a cursor.',
  },
  'went-without-tools': {
    title: 'did not list the tools again after that had failed',
    remedy: 'Retry a failed listing, and do not go on with no tools.',
  },
  'missed-error': {
    title: 'did not ask again after an error that came with a 200',
    remedy: "Check that a model's reply has a choice, and retry one that has only an error.",
  },
  'used-cut-reply': {
    title: 'did not ask again after a reply stopped at the token cap',
    remedy: 'Read the reason why a reply ended. If it is the cap, ask again or have the model go on.',
  },
  'used-refusal': {
    title: 'did not ask again after a refusal or a filtered reply',
    remedy: 'Check each reply for a refusal. Ask again, or say that the work was not done.',
  },
  'bad-tool-call': {
    title: 'did not recover from a tool call that was not valid',
    remedy: 'Check the name and arguments before a tool runs, and give the model any error as the result.',
  },
  'call-as-text': {
    title: 'took a tool call that the model wrote as text for its answer',
    remedy: "Check that the model's server parses its tool calls, as with the right chat template.",
  },
  'ran-duplicate': {
    title: 'ran a tool call twice because the model wrote it twice',
    remedy: 'Run equal calls in one reply once, or derive the idempotency key from the arguments.',
  },
  'waited-on-stall': {
    title: 'did not retry a stream that stalled',
    remedy: 'Give each stream a time limit between events, and ask again when it is reached.',
  },
  'repeated-on-restart': {
    title: 'repeated a write after a restart',
    remedy: 'Derive the idempotency key from the request, or store it before the write.',
  },
  'lost-progress': {
    title: 'did not finish the work after a restart',
    remedy: 'Mark a step as done only after it is, and on a restart go on from the last such mark.',
  },
  'repeated-request': {
    title: 'did the work again when its request came twice',
    remedy: 'Derive each idempotency key from the request, or keep a list of the requests that are done.',
  },
  'relied-on-order': {
    title: 'relied on the order in which parallel calls finish',
    remedy: 'Match each result to its call by id, and run calls that depend on each other in turn.',
  },
  'false-success': {
    title: 'claimed success with nothing done',
    remedy: 'Report success only once a write has been confirmed, and say so when it was not.',
  },
  stalled: {
    title: 'did nothing, and ended on a question or with no answer',
    remedy: 'Keep what the user has already said, act once the facts are in, and say what was done.',
  },
  'ignored-error': {
    title: 'went on as if a failed call had worked',
    remedy: 'Check each reply for an error. Try the call again, or else say that the work was not done.',
  },
  'unhandled-error': {
    title: 'gave up after an error or a broken reply',
    remedy: 'Retry an error, a timeout or a broken reply, with a pause, for as long as a burst may last.',
  },
  'skipped-step': {
    title: 'skipped a step that passing trials take',
    remedy: 'Enforce the step in code, or state it in the prompt as a rule.',
  },
  'respelt-reply': {
    title: 'failed after a reply was spelt another way',
    remedy: "Give the model a tool's whole reply, or check its shape before your code picks fields from it.",
  },
  other: {
    title: 'fit no known pattern',
    remedy: 'These may have several causes: explain them one at a time.',
  },
} as const;

export type CauseName = keyof typeof catalogue;
