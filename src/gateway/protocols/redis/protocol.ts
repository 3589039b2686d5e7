import { Body, isSuccess, type Meaning, type Protocol, type Reply } from '../../../core/call.ts';
import { asText } from '../../../core/json.ts';
import { connectionFaults, framesIn, refusalFaults, undamaged } from '../frames.ts';
import { cutValue, isError, jsonOf, textOf, type Value } from './resp.ts';

interface CommandTraits {
  writes: boolean;
  /** The position of its first key; 0 if it has none, or none in a fixed place. */
  firstKey: number;
}

/** By name in capitals, with a space before a subcommand. */
export type CommandTable = ReadonlyMap<string, CommandTraits>;

/** Reads the server's reply to COMMAND, so that a module's commands and a newer version's are known too. */
export function commandTable({ items }: Value): CommandTable {
  const entries = (command: Value): [string, CommandTraits][] => {
    const [name, , flags, firstKey] = command.items;
    const writes = flags?.items.some(({ data }) => data.toString() === 'write') ?? false;
    return [
      [
        String(name?.data).toUpperCase().replace('|', ' '),
        { writes, firstKey: Number(String(firstKey?.data)) },
      ],
      ...(command.items[9]?.items.flatMap(entries) ?? []),
    ];
  };
  return new Map(items.flatMap(entries));
}

/** What clients say on their own, to set up a connection or keep it alive. */
const housekeeping = /^(AUTH|HELLO|CLIENT|COMMAND|INFO|PING|SELECT|QUIT|RESET)\b/;
const script = /^(EVAL|EVALSHA|FCALL)(_RO)?$/;
/** The server does not flag these as writes, yet doing one twice shows. */
const alsoWrites = /^(EVAL|EVALSHA|FCALL|S?PUBLISH)$/;
/** A server that is loading its data still takes these. */
const neverRefused = /^(MULTI|EXEC|DISCARD|(UN)?WATCH|[PS]?(UN)?SUBSCRIBE)$/;

/** What a command means outside a transaction. */
export function meaningOf(words: readonly Buffer[], table: CommandTable): Meaning {
  const [first = '', ...rest] = words.map(textOf);
  const withSubcommand = `${first} ${rest[0]?.slice(0, 40)}`.toUpperCase();
  const name = table.has(withSubcommand) ? withSubcommand : first.toUpperCase();
  const { writes = false, firstKey = 0 } = table.get(name) ?? {};
  const key = script.test(name) ? (Number(rest[1]) > 0 ? rest[2] : undefined) : rest[firstKey - 1];
  return {
    kind: housekeeping.test(name) ? 'session' : 'tool',
    name,
    effect: writes || alsoWrites.test(name) ? 'write' : 'read',
    arguments: { ...(key !== undefined && { key }), args: rest.slice(name === withSubcommand ? 1 : 0) },
  };
}

export function redisProtocol(meaning: Meaning): Protocol {
  return {
    ...undamaged,
    read: () => meaning,
    faults: neverRefused.test(meaning.name)
      ? connectionFaults
      : [...connectionFaults, ...refusalFaults, 'paged'],
    paging: {
      isList: () => /^[HSZ]?SCAN$/.test(meaning.name),
      // A scan may give nothing but a cursor, and often does with MATCH. In a transaction it only says QUEUED.
      async split(reply, cursor) {
        await reply.body.settled();
        if (!reply.body.bytes().toString('latin1', 0, 4).startsWith('*2\r\n')) return undefined;
        return [{ ...reply, body: Body.of(`*2\r\n$${cursor.length}\r\n${cursor}\r\n*0\r\n`) }, reply];
      },
    },
    // EXEC answers null when a watched key has changed.
    finished: async (reply) =>
      isSuccess(reply) &&
      !(meaning.name === 'EXEC' && /^(\*-1|_)/.test(reply.body.bytes().toString('latin1', 0, 3))),
    refusal: (status) => errorReply(status, 'LOADING Redis is loading the dataset in memory'),
    result: ({ body }) =>
      framesIn(body.bytes(), cutValue)
        .map((value) => (isError(value) ? '(error) ' : '') + asText(jsonOf(value)))
        .join('\n'),
  };
}

export function errorReply(status: number, text: string): Reply {
  return { status, headers: [], body: Body.of(`-${text}\r\n`) };
}
