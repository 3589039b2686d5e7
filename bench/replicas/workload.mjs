// What both sides run. Every service starts with one entry and each replica appends its own order, so a write that
// was lost, or that came from another replica, changes the end state.
import { copyFileSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const opening = 'opening';

export const schema = `
  create table stock (id int primary key, units int not null);
  insert into stock select id, 100 from generate_series(1, 100) id;
  create table shipments (id serial primary key, item text not null);
  insert into shipments (item) values ('${opening}');`;

export const packages = realpathSync(new URL('../../node_modules', import.meta.url));

export const answerTo = (order) => Array(4).fill(`${opening} ${order}`).join('; ');

/** Writes the agent's folder, with a spec of one task for each order. */
export function writeProject(dir, orders) {
  mkdirSync(join(dir, 'objects'), { recursive: true });
  writeFileSync(join(dir, 'objects/manifest'), opening);
  for (const name of ['agent.mjs', 'journal.mjs'])
    copyFileSync(new URL(name, import.meta.url), join(dir, name));
  symlinkSync(packages, join(dir, 'node_modules'));
  const spec = {
    sandbox: 'required',
    agent: { command: [process.execPath, 'agent.mjs', '${mcp.config}'] },
    services: {
      db: { type: 'postgres', fixture: schema },
      cache: { type: 'redis', fixture: `RPUSH queue ${opening}` },
      files: { type: 's3', program: 'garage', fixture: 'objects' },
      journal: { type: 'mcp', command: [process.execPath, 'journal.mjs', '${trial.dir}/journal'] },
    },
    tasks: orders.map((order) => ({ id: order, input: order, vars: { order } })),
    expect: [
      { sql: 'select item from shipments order by id', equals: [[opening], ['{{order}}']] },
      { sql: 'select id, units from stock where units <> 100', equals: [[1, 99]] },
      { redis: 'queue', equals: [opening, '{{order}}'] },
      { s3: 'manifest', equals: `${opening} {{order}}` },
      { file: 'journal', equals: `${opening} {{order}}` },
      { answer: true, equals: answerTo('{{order}}') },
    ],
    trials: 1,
    epsilon: [0],
    lambda: [0],
  };
  writeFileSync(join(dir, 'seatrial.json'), JSON.stringify(spec));
}
