import type { Meaning, Reply } from '../../core/call.ts';
import { Body } from '../../core/call.ts';
import { inProcess } from '../../core/in-process.ts';
import { isObject } from '../../core/json.ts';
import type { RunHeader } from '../../core/run.ts';
import { passedIntact, type ReadStep, type RecordedReply, type Step } from '../../core/step.ts';
import { messagesIn } from '../../gateway/protocols/mcp/framing.ts';
import { isResponse } from '../../gateway/protocols/mcp/message.ts';
import { resultText } from '../../gateway/protocols/mcp/result.ts';
import { postgresProtocol } from '../../gateway/protocols/postgres/protocol.ts';
import { redisProtocol } from '../../gateway/protocols/redis/protocol.ts';
import { outcomeText } from '../../gateway/protocols/tool.ts';

type ProtocolName = NonNullable<ReadStep['protocol']>;

/** By the type of service. */
const readers: Record<ProtocolName, (reply: Reply, meaning: Meaning) => string | undefined> = {
  mcp(reply) {
    const response = messagesIn(reply).find(isResponse);
    return response && resultText(response);
  },
  postgres: (reply, meaning) => postgresProtocol(meaning).result?.(reply),
  redis: (reply, meaning) => redisProtocol(meaning).result?.(reply) || undefined,
  [inProcess]: outcomeText,
};

/** A step of this run, with its replies in words if they came from an MCP server, a database or a function. */
export function readStep(header: RunHeader, step: Step): ReadStep {
  const protocol = protocolOf(header, step);
  if (!protocol) return step;
  const { real, delivered } = step;
  const result = step.result ?? (real ? inWords(protocol, step, real) : undefined);
  const received = delivered && !passedIntact(step) ? inWords(protocol, step, delivered) : undefined;
  return {
    ...step,
    protocol,
    ...(result !== undefined && { result }),
    ...(received !== undefined && { received }),
  };
}

function protocolOf({ source }: RunHeader, { service, request }: Step): ProtocolName | undefined {
  if (request && service === inProcess) return inProcess;
  const services = source.type === 'spec' && isObject(source.spec) ? source.spec.services : undefined;
  if (!request || service === null || !isObject(services)) return undefined;
  const options = services[unhidden(service)];
  const type = isObject(options) ? unhidden(String(options.type)) : '';
  return Object.hasOwn(readers, type) ? (type as ProtocolName) : undefined;
}

/** "postgres" is a common password, and is then hidden wherever it stands. No other type is long enough to be a secret. */
function unhidden(word: string): string {
  return word.replace('[redacted]', 'postgres');
}

function inWords(protocol: ProtocolName, step: Step, recorded: RecordedReply): string | undefined {
  const { status, body, encoding } = recorded;
  // The record holds a body with its content coding undone.
  const headers = recorded.headers.filter(([name]) => name.toLowerCase() !== 'content-encoding');
  const meaning: Meaning = { kind: 'tool', name: step.name, effect: 'none', arguments: step.arguments };
  try {
    return readers[protocol]({ status, headers, body: Body.of(Buffer.from(body, encoding)) }, meaning);
  } catch {
    // Taking out a secret can break a frame's length.
    return undefined;
  }
}
