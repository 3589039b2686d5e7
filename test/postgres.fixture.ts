import { join } from 'node:path';
import { findInstalled, programs } from '../src/env/services/programs.ts';
import { root } from './project.fixture.ts';

export const initdb = findInstalled(programs.postgres.names, programs.postgres.dirs);

export const agent = { module: join(root, 'test/postgres-agent.fixture.ts'), isolate: false };

export const shop = `
  create table orders (id text primary key, amount numeric(8, 2));
  create table refunds (order_id text not null, amount numeric(8, 2));
  insert into orders values ('A17', 40), ('B52', 129.5);`;
