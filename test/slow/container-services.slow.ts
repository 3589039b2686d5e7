import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, it } from 'vitest';
import { findInstalled, programs } from '../../build/env/services/programs.js';
import { noPodman, podman } from '../podman.fixture.ts';
import { specOf } from '../sandbox.fixture.ts';

const busybox = 'localhost/busybox';
const initdb = findInstalled(['initdb'], programs.postgres.dirs) ?? '';
const bin = initdb && dirname(realpathSync(initdb));
const lib = join(bin, '../lib');
const redis = findInstalled(['redis-server']);

/** With no systemd, nothing else would run Podman's health checks. */
const healthChecks = `(while sleep 1; do for id in $(podman ps -q --filter name=-db-); do podman healthcheck run $id || :; done; done) >/dev/null 2>&1 </dev/null &`;

/** As the official image starts: a login from its variables, and then the scripts in a folder. */
const startPostgres = `set -e; PATH=${bin}:$PATH; echo "$POSTGRES_PASSWORD" > /tmp/password
initdb -N -D /tmp/data -U "$POSTGRES_USER" --pwfile /tmp/password --auth-host scram-sha-256 --auth-local trust --no-locale -E UTF8
echo 'host all all all scram-sha-256' >> /tmp/data/pg_hba.conf
echo "create database $POSTGRES_DB" | postgres --single -F -D /tmp/data postgres
cat /init/*.sql | postgres --single -F -D /tmp/data "$POSTGRES_DB"
exec postgres -F -D /tmp/data -h 0.0.0.0 -k /tmp -c jit=off`;

/** A shop that keeps its orders in PostgreSQL, which it finds by name, and counts them in a mounted folder. */
const order = `#!/bin/sh
[ "$REQUEST_METHOD" = POST ] && echo x >> /shop/count && ${bin}/psql -q "postgres://shop:p%40ss@db/orders" -c "insert into orders (item) values ('$(cat)')"
printf 'Content-Type: application/json\\r\\n\\r\\n{"count": %s, "key": "%s", "routes": %s}' $(wc -l < /shop/count) $(cat /run/secrets/key) $(ip route | grep -c default)`;

const compose = `
services:
  shop:
    build: ./shop
    container_name: the-shop
    ports: ["8080:80"]
    volumes: ["./data:/shop"]
    secrets: [key]
    depends_on: { db: { condition: service_healthy } }
  db:
    image: localhost/stores
    user: nobody
    command: [sh, /start.sh]
    environment: { POSTGRES_USER: shop, POSTGRES_PASSWORD: "p@ss", POSTGRES_DB: "\${DATABASE}" }
    volumes: ["./start.sh:/start.sh:ro", "./init:/init:ro"]
    healthcheck: { test: [CMD, sh, -c, "netstat -ltn | grep :5432"], interval: 1s, retries: 200 }
  cache:
    image: localhost/stores
    command: [${redis}, --requirepass, word]
secrets:
  key: { file: ./key.txt }
`;

describe.skipIf(noPodman || !initdb || !redis)(
  'services in containers (needs Podman, root, PostgreSQL and Redis)',
  () => {
    const files = `${bin}/initdb ${bin}/postgres ${bin}/psql ${lib}/plpgsql.so ${lib}/dict_snowball.so /usr/share/postgresql/*/ /usr/share/zoneinfo/UTC ${redis}`;
    const engine = podman({ setUp: `make-image localhost/stores ${files}; ${healthChecks}` });
    afterEach(async () => expect(await engine.leftovers()).toBe(''));

    it.each(['podman', 'docker'])(
      'gives each trial a compose project of its own, behind the gateway, with %s',
      async (client) => {
        const made = engine.project({
          'compose.yaml': compose,
          '.env': 'DATABASE=orders',
          'shop/Dockerfile':
            'FROM localhost/stores\nCOPY order /www/cgi-bin/order\nRUN chmod +x /www/cgi-bin/order\nCMD ["httpd", "-f", "-h", "/www"]\n',
          'shop/order': order,
          'data/count': '',
          'key.txt': 'opened',
          'start.sh': startPostgres,
          'init/orders.sql': 'create table orders (id serial primary key, item text)\n',
          'seatrial.json': specOf(
            {
              command: `curl -s -d tea \${shop.url}/cgi-bin/order && ${bin}/psql -qc "insert into orders (item) values ('milk')" && redis-cli --no-auth-warning -u $REDIS_URL incr seen`,
            },
            {
              trials: 2,
              nothingToDo: true,
              services: {
                shop: { type: 'http', compose: 'compose.yaml' },
                sql: {
                  type: 'postgres',
                  compose: 'compose.yaml',
                  service: 'db',
                  fixture: "insert into orders (item) values ('{{id}}')",
                },
                cache: { type: 'redis', compose: 'compose.yaml', fixture: 'SET seen 4' },
              },
              expect: [
                { sql: "select string_agg(item, ' ' order by id) from orders", equals: 'only tea milk' },
                { redis: 'seen', equals: '5' },
              ],
            },
          ),
        });
        const { trials, steps } = await made.run([], { SEATRIAL_ENGINE: client });
        const answer = '{"count": 1, "key": "opened", "routes": 0}5';
        expect(trials.map((trial) => trial.reason ?? trial.answer)).toEqual([answer, answer]);
        const writes = (await steps()).filter(({ changes }) => changes?.length > 0);
        expect(
          writes.map(({ service, changes: [change] }) => [service, change.service, change.target]),
        ).toEqual([
          ['shop', 'sql', 'orders'],
          ['sql', 'sql', 'orders'],
          ['cache', 'cache', 'seen'],
        ]);
        expect([made.read('data/count'), readdirSync(join(made.dir, 'data'))]).toEqual(['', ['count']]);
      },
    );

    it('gives any other port connection faults, and a lost reply leaves its write behind', async () => {
      const incr = 'redis-cli -p ${store.port} incr n';
      const tasks = ['reset', 'lost-response'].map((kind) => ({
        id: kind,
        input: 'go',
        pin: [{ service: 'store', name: 'send', kind }],
      }));
      const { trials, steps } = await engine
        .project({
          'seatrial.json': specOf(
            { command: `${incr} || ${incr}` },
            {
              nothingToDo: true,
              services: { store: { type: 'tcp', image: 'localhost/stores', command: [redis], port: 6379 } },
              tasks: [{ id: 'clean', input: 'go' }, ...tasks],
              expect: [{ command: 'redis-cli -p ${store.port} get n', equals: '1' }],
            },
          ),
        })
        .run();
      const byTask = Object.fromEntries(trials.map((trial) => [trial.task, trial]));
      expect(
        Object.fromEntries(trials.map(({ task, outcome, answer }) => [task, `${outcome} ${answer}`])),
      ).toEqual({
        clean: 'passed 1',
        reset: 'passed 1',
        'lost-response': 'failed 2',
      });
      expect((await steps(byTask.reset)).map(({ name, fault }) => [name, fault])).toEqual([
        ['connect', null],
        ['send', 'reset'],
        ['connect', null],
        ['send', null],
      ]);
    });

    it('lets an image reach the service that it refers to, and says why one did not start', async () => {
      const services = {
        words: { type: 'http', image: busybox, command: ['httpd', '-f', '-h', '/etc'], port: 80 },
        copy: {
          type: 'http',
          image: busybox,
          env: { FROM: '${words.url}' },
          command: 'wget -P /tmp $FROM/group && exec httpd -f -h /tmp',
          port: 80,
        },
      };
      const made = engine.project({
        'seatrial.json': specOf({ command: 'curl -s ${copy.url}/group' }, { services }),
        'dies.json': specOf(
          { command: 'true' },
          {
            services: {
              api: { type: 'http', image: busybox, command: 'echo no config >&2; exit 7', port: 80 },
            },
          },
        ),
        'host.yaml': { services: { api: { image: busybox, network_mode: 'host' } } },
        'host.json': specOf(
          { command: 'true' },
          { services: { api: { type: 'http', compose: 'host.yaml' } } },
        ),
      });
      expect((await made.run()).trials[0].answer).toContain('nogroup');
      expect((await made.run(['dies.json'])).trials[0]).toMatchObject({
        outcome: 'errored',
        reason: 'service "api" did not start: it exited with code 7\nno config',
      });
      expect(await made.cli(['run', 'host.json'])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('network_mode: host'),
      });
    });
  },
);
