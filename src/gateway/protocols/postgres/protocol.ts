import { Body } from '../../../core/body.ts';
import { isSuccess, type Meaning, type Protocol, type Reply } from '../../../core/call.ts';
import { count } from '../../../core/text.ts';
import { connectionFaults, framesIn, refusalFaults, undamaged } from '../frames.ts';
import { cutMessage, errorMessage, errorText, Fields, type Message } from './messages.ts';
import { fromWire } from './values.ts';

const rowsShown = 50;

export interface Column {
  name: string;
  type: number;
  binary: boolean;
}

interface Context {
  controlsTransaction?: boolean;
  /** Of a statement that was described earlier, and whose rows therefore come bare. */
  columns?: readonly Column[];
}

/** The protocol for one request, whose meaning depends on what the connection has seen before it. */
export function postgresProtocol(
  meaning: Meaning,
  { controlsTransaction, columns = [] }: Context = {},
): Protocol {
  return {
    ...undamaged,
    read: () => meaning,
    faults: [...connectionFaults, ...refusalFaults],
    result: (reply) => resultOf(reply, columns),
    finished: async (reply) => isSuccess(reply),
    // Any statement can run out of memory. BEGIN, COMMIT and ROLLBACK hardly do, but the server can be shut down under them.
    refusal: (status) =>
      status === 503 || controlsTransaction
        ? fatal(status, '57P01', 'terminating connection due to administrator command')
        : { status, headers: [], body: Body.of(errorMessage('ERROR', '53200', 'out of memory')) },
  };
}

/** An error after which the connection closes. */
export function fatal(status: number, code: string, text: string): Reply {
  return { status, headers: [], body: Body.of(errorMessage('FATAL', code, text), 'cut') };
}

/** Reads a RowDescription. */
export function columnsIn(message: Message): Column[] {
  const fields = new Fields(message);
  return fields.list(() => {
    const name = fields.text();
    const rest = fields.bytes(18);
    return { name, type: rest.readInt32BE(6), binary: rest.readInt16BE(16) === 1 };
  });
}

/** A line for each row, then the command's tag or its error. */
function resultOf({ body }: Reply, described: readonly Column[]): string | undefined {
  const lines: string[] = [];
  let columns = described;
  let rows = 0;
  for (const message of framesIn(body.bytes(), cutMessage)) {
    const fields = new Fields(message);
    if (message.type === 'T') columns = columnsIn(message);
    else if (message.type === 'D' && ++rows <= rowsShown) {
      const row = fields.list((at) =>
        fromWire(fields.value(), columns[at]?.type ?? 0, columns[at]?.binary ?? true),
      );
      const labelled = Object.fromEntries(columns.map(({ name }, at) => [name, row[at]]));
      lines.push(JSON.stringify(Object.keys(labelled).length === row.length ? labelled : row));
    } else if (message.type === 'd' && ++rows <= rowsShown) lines.push(message.body.toString().trimEnd());
    else if ('CEs'.includes(message.type)) {
      if (rows > rowsShown) lines.push(`… ${count(rows - rowsShown, 'more row')}`);
      if (message.type !== 's') lines.push(message.type === 'C' ? fields.text() : errorText(message));
      rows = 0;
    }
  }
  return lines.join('\n') || undefined;
}
