import { expect, it } from 'vitest';
import { Body } from '../../../core/call.ts';
import { framesIn } from '../frames.ts';
import { cutMessage, message } from './messages.ts';
import { fromText } from './protocol.ts';
import { Session } from './session.ts';

const read = (...parts) => framesIn(Buffer.concat(parts), cutMessage);
const short = (...values) => Buffer.from(values.flatMap((value) => [0, value]));
const meaning = ({ protocol }) => protocol.read();

it('reads binary parameters and rows by what an earlier request described', () => {
  const session = new Session();
  const prepare = read(
    message('P', 's', 'select n from a where n = $1', short(0)),
    message('D', 'Ss'),
    message('H'),
  );
  expect(meaning(session.asked(prepare))).toMatchObject({ kind: 'session', name: 'prepare' });
  const column = ['n', 0, short(0), 23, short(4), -1, short(0)];
  session.answered(
    prepare,
    read(message('1'), message('t', short(1), 23), message('T', short(1), ...column)),
  );

  const run = session.asked(
    read(message('B', '', 's', short(1, 1, 1), 4, 40, short(1, 1)), message('E', '', 0), message('S')),
  );
  expect(meaning(run)).toMatchObject({ name: 'SELECT a', arguments: { parameters: [40] } });
  const body = Body.of(Buffer.concat([message('D', short(1), 4, 40), message('C', 'SELECT 1')]));
  expect(run.protocol.result?.({ status: 200, headers: [], body })).toBe('{"n":40}\nSELECT 1');
});

it('puts the commit of a flushed write down to the Sync that follows it', () => {
  const session = new Session();
  const execute = read(
    message('P', '', 'delete from a', short(0)),
    message('B', '', '', short(0, 0, 0)),
    message('E', '', 0),
    message('H'),
  );
  expect(meaning(session.asked(execute))).toMatchObject({ name: 'DELETE a', effect: 'none' });
  expect(meaning(session.asked(read(message('S'))))).toMatchObject({
    kind: 'tool',
    name: 'COMMIT',
    effect: 'write',
  });
});

it('takes the COMMIT of a failed transaction for no write', () => {
  const session = new Session();
  const failing = read(message('Q', 'begin; delete from a'));
  session.asked(failing);
  session.answered(failing, read(message('E', ''), message('Z', Buffer.from('E'))));
  expect(meaning(session.asked(read(message('Q', 'commit')))).effect).toBe('none');
});

it.each([
  ['100.00', 1700, 100],
  ['-0.0000001', 1700, -1e-7],
  ['0.1000000000000000001', 1700, '0.1000000000000000001'],
  ['NaN', 1700, 'NaN'],
  ['9007199254740992', 20, '9007199254740992'],
  ['Infinity', 701, 'Infinity'],
  ['{"id": 9007199254740993}', 3802, '{"id": 9007199254740993}'],
  ['{"id": "9007199254740993"}', 3802, { id: '9007199254740993' }],
])('gives %s as a number only where that is exact', (text, type, value) => {
  expect(fromText(text, type)).toEqual(value);
});
