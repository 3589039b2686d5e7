import { randomUUID } from 'node:crypto';
import { isEventStream } from '../../../core/headers.ts';
import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import { sentEvents } from '../../stream-events.ts';
import type { WebReply } from '../request.ts';
import {
  contentText,
  listAt,
  type Preset,
  paragraphs,
  sentError,
  sentNo,
  textAt,
  withFields,
} from './preset.ts';

/** LangGraph's Agent Server. The address is the server's own, and each conversation is a new thread. */
export const langgraph: Preset = {
  inputAt: '/input/messages',
  open() {
    const thread = randomUUID();
    let interrupted = false;
    let seen = new Set<string>();
    return async (turn) => {
      const id = randomUUID();
      const run = withFields(
        {
          assistant_id: 'agent',
          input: { messages: [{ id, role: 'user', content: turn.input }] },
          if_not_exists: 'create',
          on_disconnect: 'cancel',
        },
        turn,
      );
      const resumed = { ...run, input: null, command: { resume: parseJson(turn.input) ?? turn.input } };
      const reply = await turn.post(interrupted ? resumed : run, { url: runAddress(turn.url, thread) });
      const state = stateIn(reply);
      if (!state) return sentNo('state of a graph', reply.text);

      const messages = listAt(state, '/messages');
      const fresh = messages.filter((message) => !seen.has(textAt(message, '/id')));
      seen = new Set(messages.map((message) => textAt(message, '/id')).filter(Boolean));
      const questions = listAt(state, '/__interrupt__').map((each) =>
        asText(atPointer(each, '/value') ?? ''),
      );
      interrupted = questions.length > 0;
      const problem = state.__error__ === undefined ? undefined : sentError(state.__error__);
      // A graph with a state of its own answers with that state.
      const said =
        'messages' in state || interrupted || problem ? repliesAfter(fresh, id) : [JSON.stringify(state)];
      return { text: paragraphs([...said, ...questions]), data: state, problem };
    };
  },
};

/** An address that names a way to run, as `/runs/stream` does, keeps that way. It is given the thread all the same. */
function runAddress(server: URL, thread: string): URL {
  const [, base, way = 'wait'] =
    /^(.*?)(?:(?:\/threads\/[^/]+)?\/runs\/(wait|stream))?\/?$/s.exec(server.pathname) ?? [];
  return Object.assign(new URL(server), { pathname: `${base}/threads/${thread}/runs/${way}` });
}

/** The graph's last values, with any error under `__error__`, as `/runs/wait` gives them. */
function stateIn({ headers, text }: WebReply): JsonObject | undefined {
  const states = isEventStream(headers)
    ? sentEvents(text).map(({ name, text: data }) => {
        if (name === 'error') return { __error__: parseJson(data) ?? data };
        return name === 'values' ? parseJson(data) : undefined;
      })
    : [parseJson(text)];
  const found = states.filter((state) => isObject(state));
  return found.length > 0 ? Object.assign({}, ...found) : undefined;
}

/** What the assistant said after the user's message. A graph may have dropped that message, or given it another id. */
function repliesAfter(messages: readonly Json[], id: string): string[] {
  const roleOf = (message: Json): string => textAt(message, '/type') || textAt(message, '/role');
  const own = messages.findIndex((message) => textAt(message, '/id') === id);
  const asked = own >= 0 ? own : messages.findLastIndex((message) => /^(human|user)$/.test(roleOf(message)));
  return messages
    .slice(asked + 1)
    .filter((message) => /^(ai|assistant|AIMessageChunk)$/.test(roleOf(message)))
    .map((message) => contentText(atPointer(message, '/content')));
}
