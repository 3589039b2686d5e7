import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { newPassword } from '../wire/address.ts';
import { configFor, connectTo } from './driver.ts';
import type { PostgresAddress } from './login.ts';

/** One trial's database. */
export interface Clone {
  /** Owns it, and through the run's role everything in it. */
  owner: PostgresAddress;
  /** For snapshots and checks: not a superuser, since it runs code that the agent wrote. The agent cannot alter it. */
  reader: PostgresAddress;
  drop(): Promise<void>;
}

interface Privileges {
  version: number;
  superuser: boolean;
  creates: boolean;
}

/** The roles and databases that one run makes on a server. Every name starts with that of the run's role. */
export class PostgresRoles {
  /** Owns what the fixture makes. It cannot log in, and has no right to any database. */
  readonly role: string;
  readonly #admin: PostgresAddress;
  /** Its lock tells other runs that this one is alive. */
  readonly #lockHolder: pg.Client;
  readonly #pool: pg.Pool;
  readonly #superuser: boolean;
  readonly #strategy: string;
  readonly #hashing: string;
  #clones = 0;

  /** `shared` is true of a server that is not ours alone. */
  static async open(admin: PostgresAddress, shared: boolean): Promise<PostgresRoles> {
    const lockHolder = await connectTo(admin).catch((error: unknown) => {
      throw new HarnessError(`cannot connect to ${admin.host}:${admin.port}: ${messageOf(error)}`);
    });
    try {
      const { rows } = await lockHolder.query<Privileges>(
        `select current_setting('server_version_num')::int / 10000 as version, rolsuper as superuser,
           rolsuper or (rolcreatedb and rolcreaterole) as creates from pg_roles where rolname = current_user`,
      );
      const [privileges] = rows;
      if (!privileges?.creates)
        throw new HarnessError(`the role "${admin.user}" needs CREATEDB and CREATEROLE.`);
      if (privileges.version < 14)
        throw new HarnessError(`PostgreSQL ${privileges.version} is too old. Use 14 or later.`);
      if (shared) await clearLeftovers(lockHolder);
      const role = `seatrial_${randomBytes(7).toString('hex')}`;
      await markOwner(lockHolder, role);
      return new PostgresRoles(admin, lockHolder, role, privileges, shared);
    } catch (error) {
      await lockHolder.end();
      throw error;
    }
  }

  private constructor(
    admin: PostgresAddress,
    lockHolder: pg.Client,
    role: string,
    privileges: Privileges,
    shared: boolean,
  ) {
    this.role = role;
    this.#admin = admin;
    this.#lockHolder = lockHolder;
    this.#pool = new pg.Pool({ ...configFor(admin), max: 8 }).on('error', () => {});
    this.#superuser = privileges.superuser;
    // Copying files is quicker, but forces checkpoints, which other users of a server would feel.
    this.#strategy = privileges.version >= 15 && !shared ? 'strategy file_copy' : '';
    // Passwords are random and last one trial, so SCRAM's slow hashing would protect nothing.
    this.#hashing = shared ? '' : `set password_encryption = 'md5';`;
  }

  /** Makes the database that trials are cloned from. */
  async buildTemplate<Result>(fill: (client: pg.Client) => Promise<Result>): Promise<Result> {
    const database = `${this.role}_template`;
    await this.#create(database, this.role, 'template0');
    const client = await connectTo({ ...this.#admin, database });
    const result = await fill(client).finally(() => client.end());
    // Trials are members of the role, so it must not keep the template. A session left on it would block cloning.
    await this.#pool.query(
      `alter database ${database} owner to current_user; alter database ${database} allow_connections false`,
    );
    return result;
  }

  async clone(): Promise<Clone> {
    const database = `${this.role}_${++this.#clones}`;
    const owner = { ...this.#admin, database, user: database, password: newPassword() };
    const reader = { ...owner, user: `${database}_reader`, password: newPassword() };
    const sight = this.#superuser ? 'bypassrls in role pg_read_all_data,' : 'in role';
    await this.#pool.query(
      `${this.#hashing}
       create role ${owner.user} login password '${owner.password}' in role ${this.role};
       create role ${reader.user} login password '${reader.password}' ${sight} ${owner.user};
       ${this.#superuser ? '' : `grant ${owner.user}, ${reader.user} to current_user`}`,
    );
    await this.#create(database, owner.user, `${this.role}_template`);
    const drop = async (): Promise<void> => {
      await this.#pool.query(`drop database ${database} with (force)`);
      await this.#pool.query(`drop role ${reader.user}, ${owner.user}`);
    };
    return { owner, reader, drop };
  }

  /** With `sweep`, drops the template and whatever a trial could not. */
  async close(sweep: boolean): Promise<void> {
    await this.#pool.end();
    try {
      if (sweep) await dropAllOf(this.#lockHolder, this.role);
    } finally {
      await this.#lockHolder.end();
    }
  }

  /** A new database is open to every role, so it stays shut until that is revoked. */
  async #create(database: string, owner: string, template: string): Promise<void> {
    await this.#pool.query(
      `create database ${database} owner ${owner} template ${template} allow_connections false ${this.#strategy}`,
    );
    await this.#pool.query(
      `revoke all on database ${database} from public; alter database ${database} allow_connections true`,
    );
  }
}

const mark = 'Made by Seatrial for one run. The next run drops it if that one was killed.';

/** The key of a run's advisory lock is the number in its role's name. */
const lockKeyOf = (role: string): string => `('x' || lpad(substr(${role}, 10), 16, '0'))::bit(64)::bigint`;

/** Makes the run's role, marked as ours, and holds a lock for as long as this connection lives. */
async function markOwner(lockHolder: pg.Client, role: string): Promise<void> {
  await lockHolder.query(
    `select pg_advisory_lock(${lockKeyOf(`'${role}'`)});
     create role ${role}; comment on role ${role} is '${mark}'; grant ${role} to current_user`,
  );
}

/** Drops what belongs to runs that this same user began, and whose lock is gone. */
async function clearLeftovers(lockHolder: pg.Client): Promise<void> {
  const { rows } = await lockHolder.query<{ role: string }>(
    `with ours as materialized (
       select rolname as role from pg_roles r
       where rolname ~ '^seatrial_[0-9a-f]{14}$' and shobj_description(r.oid, 'pg_authid') = $1
         and exists (select from pg_auth_members where roleid = r.oid and pg_get_userbyid(member) = current_user))
     select role from ours where not exists (
       select from pg_locks
       where locktype = 'advisory' and (classid::bigint << 32 | objid::bigint) = ${lockKeyOf('role')})`,
    [mark],
  );
  // Another run may be clearing the same things, and a failure to drop them must not stop this run.
  for (const { role } of rows) await dropAllOf(lockHolder, role).catch(() => {});
}

/** A name alone is no proof: roles must be members of the run's, and databases be owned by one. The mark goes last. */
async function dropAllOf(lockHolder: pg.Client, role: string): Promise<void> {
  const { rows } = await lockHolder.query<{ type: 'database' | 'role'; name: string }>(
    `select 'database' as type, datname as name from pg_database
     where starts_with(datname, $1::text || '_') and pg_has_role(datdba, $1::text::name, 'member')
     union all select 'role', rolname from pg_roles
     where starts_with(rolname, $1::text || '_') and pg_has_role(oid, $1::text::name, 'member')
     order by type`,
    [role],
  );
  for (const { type, name } of rows) {
    const quoted = pg.escapeIdentifier(name);
    if (type === 'database')
      await lockHolder.query(`alter database ${quoted} is_template false`).catch(() => {});
    await lockHolder.query(`drop ${type} if exists ${quoted} ${type === 'database' ? 'with (force)' : ''}`);
  }
  await lockHolder.query(`drop role if exists ${role}`);
}
