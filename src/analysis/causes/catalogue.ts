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
  other: {
    title: 'fit no known pattern',
    remedy: 'These may have several causes: explain them one at a time.',
  },
} as const;

export type CauseName = keyof typeof catalogue;
