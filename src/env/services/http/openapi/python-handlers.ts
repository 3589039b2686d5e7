import { isObject, type Json, mapValues, parseRoundedJson } from '../../../../core/json.ts';
import type { PrepareContext, StartContext } from '../../service-kind.ts';
import { pythonFactory } from '../python-server.ts';
import type { ModuleOptions } from '../servers.ts';
import type { OperationCall } from './handlers.ts';

/** A reply as Python has it. Without a status, the body is the JSON of a success. */
interface PythonReply {
  body: Json;
  status?: number;
  headers?: Record<string, string> | null;
}

/** As `moduleFactory`: the result gives the handlers that a Python file makes for one trial. */
export async function pythonHandlers(
  specifier: string,
  options: ModuleOptions,
  run: PrepareContext,
): Promise<(trial: StartContext, more?: object) => Promise<unknown>> {
  const callModule = await pythonFactory('operations', specifier, options, run);
  return async (trial, more) => {
    const { process, made } = await callModule(trial, more);
    const handler = (number: number) => async (call: OperationCall) => {
      const headers = Object.fromEntries(call.headers);
      const context = { ...call, headers, next: () => fromResponse(call.next()) };
      return toResult((await process.call('operation', number, context)) as unknown as PythonReply);
    };
    return isObject(made) ? mapValues(made, (number) => typeof number === 'number' && handler(number)) : made;
  };
}

async function fromResponse(response: Response): Promise<PythonReply> {
  const { 'content-length': _, ...headers } = Object.fromEntries(response.headers);
  const text = await response.text();
  return { body: text ? (parseRoundedJson(text) ?? text) : null, status: response.status, headers };
}

function toResult({ body, status, headers }: PythonReply): unknown {
  if (status === undefined) return body ?? undefined;
  const init = { status, headers: headers ?? {} };
  return body === null || typeof body === 'string' ? new Response(body, init) : Response.json(body, init);
}
