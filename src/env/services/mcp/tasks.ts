import { type Call, type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { atPointer, isObject } from '../../../core/json.ts';
import { firstMessage, messageIn } from '../../../gateway/protocols/mcp/framing.ts';
import {
  isResponse,
  mirroredHeaders,
  parseMessage,
  sessionHeader,
  taskStartedBy,
} from '../../../gateway/protocols/mcp/message.ts';
import type { Send } from './servers.ts';

/** A server that takes longer than this to say how a task is doing is taken to be busy with it. */
const patienceMs = 2000;

/** The tasks that one trial's tool calls have started. A task's work goes on after its call has been answered. */
export class Tasks {
  /** The tool behind each task, by the task's id. */
  readonly tools = new Map<string, string>();
  readonly #writing = new Map<string, Call>();
  readonly #send: Send;
  #asked = 0;

  constructor(send: Send) {
    this.#send = send;
  }

  async learn(call: Call, reply: Reply): Promise<void> {
    const response = await firstMessage(reply, isResponse);
    const id = response && taskStartedBy(response);
    if (id === undefined) return;
    this.tools.set(id, call.name);
    if (call.effect === 'write') this.#writing.set(id, call);
  }

  /** The writes that the server is still working on. One that waits for the agent's input has stopped. */
  async unfinished(): Promise<Call[]> {
    const asked = [...this.#writing].map(async ([id, call]) =>
      (await this.#isWorking(id, call)) ? [call] : [],
    );
    return (await Promise.all(asked)).flat();
  }

  async #isWorking(id: string, { request }: Call): Promise<boolean> {
    const signal = AbortSignal.timeout(patienceMs);
    try {
      const reply = await this.#send(this.#poll(id, request), signal);
      const response = isSuccess(reply) ? await firstMessage(reply, isResponse) : undefined;
      return signal.aborted || atPointer(response?.fields, '/result/status') === 'working';
    } catch {
      return signal.aborted;
    }
  }

  /** A `tasks/get` from the client that made the call: in its session, or with its revision and capabilities. */
  #poll(taskId: string, call: HttpRequest): HttpRequest {
    const given = messageIn(call)?.params._meta;
    const { progressToken: _, ..._meta } = isObject(given) ? given : {};
    const id = `seatrial-${++this.#asked}`;
    const text = JSON.stringify({ jsonrpc: '2.0', id, method: 'tasks/get', params: { taskId, _meta } });
    const message = parseMessage(text);
    const own = call.headers
      .map(([name]) => name.toLowerCase())
      .filter((name) => name.startsWith('mcp-param-'));
    const kept = withoutHeaders(call.headers, ['content-length', 'content-encoding', ...own]);
    const headers = withHeaders(kept, message ? mirroredHeaders(message, new Map()) : {});
    return { ...call, headers, body: Buffer.from(text) };
  }

  /** Whether a write is still going on in this request's session. */
  async areWritingFor({ headers }: HttpRequest): Promise<boolean> {
    const session = header(headers, sessionHeader);
    return (await this.unfinished()).some(
      ({ request }) => header(request.headers, sessionHeader) === session,
    );
  }
}
