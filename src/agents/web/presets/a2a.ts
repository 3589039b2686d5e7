import { randomUUID } from 'node:crypto';
import { isEventStream } from '../../../core/headers.ts';
import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import { pause } from '../../../core/time.ts';
import type { WebReply } from '../request.ts';
import {
  type ChatTurn,
  jsonEvents,
  listAt,
  type Preset,
  paragraphs,
  type Said,
  sentError,
  sentNo,
  textAt,
  withFields,
} from './preset.ts';

/** What differs between the two versions that servers speak. */
interface Version {
  headers: Record<string, string>;
  sendMethod: string;
  getMethod: string;
  message(text: string): JsonObject;
}

const version1: Version = {
  headers: { 'a2a-version': '1.0' },
  sendMethod: 'SendMessage',
  getMethod: 'GetTask',
  message: (text) => ({ role: 'ROLE_USER', parts: [{ text }] }),
};

const version03: Version = {
  headers: {},
  sendMethod: 'message/send',
  getMethod: 'tasks/get',
  message: (text) => ({ kind: 'message', role: 'user', parts: [{ kind: 'text', text }] }),
};

/** An invalid request, an unknown method and an unsupported version. The server has done no work. */
const otherVersionCodes: readonly Json[] = [-32600, -32601, -32009];
const pollMs = 250;

/** The Agent2Agent protocol over JSON-RPC. A conversation is one context, and a task that asks for input is continued. */
export const a2a: Preset = {
  inputAt: '/params/message/parts',
  open() {
    let version: Version | undefined;
    let context: JsonObject = {};
    let earlier = new Map<string, string>();
    return async (turn) => {
      const ask = ({ headers, sendMethod, message }: Version): Promise<WebReply> => {
        const params = { message: { ...message(turn.input), messageId: randomUUID(), ...context } };
        return turn.post(withFields(call(sendMethod, params), turn), { headers });
      };
      let reply = await ask(version ?? version1);
      if (!version && otherVersionCodes.includes(atPointer(parseJson(reply.text), '/error/code') ?? null)) {
        version = version03;
        reply = await ask(version);
      }
      version ??= version1;

      const task = await finished(taskIn(reply), version, turn);
      if (!task.recognised) return sentNo('A2A task or message', reply.text);
      const goesOn = /^(input|auth)-required$/.test(task.state);
      context = { ...(task.contextId && { contextId: task.contextId }), ...(goesOn && { taskId: task.id }) };
      const said = saidIn(task, earlier);
      earlier = goesOn ? task.artifacts : new Map();
      return said;
    };
  },
};

function call(method: string, params: JsonObject): JsonObject {
  return { jsonrpc: '2.0', id: randomUUID(), method, params };
}

/** What a reply says of a task. A plain message counts as a task that is completed. */
interface Task {
  recognised: boolean;
  id: string;
  contextId: string;
  /** As version 0.3 spells it. */
  state: string;
  /** The text of each artifact, by its id. */
  artifacts: Map<string, string>;
  message: string;
  error?: Json;
}

/** A server may answer before the task is done. */
async function finished(first: Task, { getMethod, headers }: Version, turn: ChatTurn): Promise<Task> {
  let task = first;
  while (/^(submitted|working)$/.test(task.state) && !task.error && !turn.signal.aborted) {
    await pause(pollMs, turn.signal);
    task = taskIn(await turn.post(call(getMethod, { id: task.id }), { headers, isPoll: true }));
  }
  return task;
}

function taskIn({ headers, text }: WebReply): Task {
  const task: Task = {
    recognised: false,
    id: '',
    contextId: '',
    state: '',
    artifacts: new Map(),
    message: '',
  };
  for (const response of isEventStream(headers) ? jsonEvents(text) : [parseJson(text)]) {
    const error = atPointer(response, '/error');
    if (error) return { ...task, recognised: true, error };
    // Version 1 wraps the result in a field that names its kind.
    const places = [
      '/result/task',
      '/result/message',
      '/result/statusUpdate',
      '/result/artifactUpdate',
      '/result',
    ];
    const result = places.map((place) => atPointer(response, place)).find((each) => isObject(each));
    if (!result || !(result.parts || result.status || result.artifact)) continue;
    task.recognised = true;
    task.id = textAt(result, '/taskId') || textAt(result, '/id') || task.id;
    task.contextId = textAt(result, '/contextId') || task.contextId;
    if (result.parts) Object.assign(task, { state: 'completed', message: textOf(result) });
    if (result.status) {
      task.state = textAt(result, '/status/state').replace('TASK_STATE_', '').replace('_', '-').toLowerCase();
      task.message = textOf(atPointer(result, '/status/message'));
    }
    for (const artifact of result.artifact ? [result.artifact] : listAt(result, '/artifacts')) {
      const id = textAt(artifact, '/artifactId');
      task.artifacts.set(id, (result.append ? (task.artifacts.get(id) ?? '') : '') + textOf(artifact));
    }
  }
  return task;
}

function textOf(holder: Json | undefined): string {
  return listAt(holder, '/parts')
    .map((part) => asText(atPointer(part, '/text') ?? atPointer(part, '/data') ?? ''))
    .join('');
}

/** `earlier` are the artifacts that the task had before this turn. */
function saidIn({ artifacts, message, state, error }: Task, earlier: ReadonlyMap<string, string>): Said {
  const made = [...artifacts].flatMap(([id, text]) => (earlier.get(id) === text ? [] : text));
  const text = paragraphs([...new Set([...made, message])]);
  if (error) return { text, problem: sentError(error) };
  // A rejected task is the agent's refusal, which the checks judge as they would any other answer.
  if (/^(completed|rejected|(input|auth)-required)$/.test(state)) return { text };
  return { text, problem: `left its task as "${state || 'unknown'}"${message && `: ${message}`}` };
}
