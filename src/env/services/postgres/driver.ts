import pg from 'pg';
import { type Json, mapStrings } from '../../../core/json.ts';
import { fromText } from '../../../gateway/protocols/postgres/protocol.ts';
import type { PostgresAddress } from './login.ts';

/** The element type of each common array type, from pg_type.dat. Any other array stays in its text form. */
const elementTypes: Record<number, number> = {
  199: 114,
  1000: 16,
  1005: 21,
  1007: 23,
  1009: 25,
  1015: 1043,
  1016: 20,
  1021: 700,
  1022: 701,
  1115: 1114,
  1182: 1082,
  1185: 1184,
  1231: 1700,
  2951: 2950,
  3807: 3802,
};

const textArray: number = 1009;

function parserFor(type: number): (text: string) => Json {
  const element = elementTypes[type];
  if (element === undefined) return (text) => fromText(text, type);
  return (text) => mapStrings(pg.types.getTypeParser(textArray)(text), (item) => fromText(item, element));
}

/** Values read the same whatever the server, the machine or the agent has set. */
const settings = [
  'TimeZone=UTC',
  'DateStyle=ISO,MDY',
  'IntervalStyle=postgres',
  'extra_float_digits=1',
  'bytea_output=hex',
  'jit=off',
  'idle_session_timeout=0',
];

/** Every field is given, so that none is taken from the user's PG* variables. */
export function configFor(address: PostgresAddress): pg.ClientConfig {
  return {
    ...address,
    password: () => address.password,
    ssl: address.ssl ?? false,
    options: settings.map((setting) => `-c ${setting}`).join(' '),
    application_name: 'seatrial',
    connectionTimeoutMillis: 30_000,
    keepAlive: true,
    types: { getTypeParser: parserFor } as pg.CustomTypesConfig,
  };
}

export async function connectTo(address: PostgresAddress): Promise<pg.Client> {
  const client = new pg.Client(configFor(address));
  // A lost connection fails the next query, which is where it is reported.
  client.on('error', () => {});
  await client.connect();
  return client;
}

/** Runs `COPY … FROM STDIN` on these rows. */
export function copyInto(client: pg.Client, sql: string, rows: string): Promise<void> {
  type Copying = { sendCopyFromChunk(bytes: Buffer): void; endCopyFrom(): void };
  return new Promise((resolve, reject) => {
    const handleCopyInResponse = (connection: Copying): void => {
      connection.sendCopyFromChunk(Buffer.from(rows));
      connection.endCopyFrom();
    };
    const query = Object.assign(new pg.Query(sql), { handleCopyInResponse });
    client.query(query.on('error', reject).on('end', () => resolve()));
  });
}
