import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { newPassword } from '../wire/passwords.ts';
import { configFor, connectTo } from './driver.ts';
import { clearLeftovers, dropAllOf, markOwner } from './leftovers.ts';
import type { PostgresAddress } from './login.ts';

/** One trial's database. */
export interface Clone {
  /** Owns it, and through the run's role everything in it. */
  owner: PostgresAddress;
  /** For snapshots and checks: no superuser, since it runs what the agent wrote, yet out of the agent's power. */
  reader: PostgresAddress;
  drop(): Promise<void>;
}

interface Powers {
  version: number;
  superuser: boolean;
  creates: boolean;
}

/** The roles and databases that one run makes on a server. Every name starts with that of the run's role. */
export class Estate {
  /** Owns what the fixture makes. It cannot log in, and has no right to any database. */
  readonly role: string;
  readonly #admin: PostgresAddress;
  /** Its lock tells other runs that this one is alive. */
  readonly #keeper: pg.Client;
  readonly #pool: pg.Pool;
  readonly #superuser: boolean;
  readonly #strategy: string;
  readonly #hashing: string;
  #clones = 0;

  /** `shared` is true of a server that is not ours alone. */
  static async open(admin: PostgresAddress, shared: boolean): Promise<Estate> {
    const keeper = await connectTo(admin).catch((error: unknown) => {
      throw new HarnessError(`cannot connect to ${admin.host}:${admin.port}: ${messageOf(error)}`);
    });
    try {
      const { rows } = await keeper.query<Powers>(
        `select current_setting('server_version_num')::int / 10000 as version, rolsuper as superuser,
           rolsuper or (rolcreatedb and rolcreaterole) as creates from pg_roles where rolname = current_user`,
      );
      const [powers] = rows;
      if (!powers?.creates) throw new HarnessError(`the role "${admin.user}" needs CREATEDB and CREATEROLE.`);
      if (powers.version < 14)
        throw new HarnessError(`PostgreSQL ${powers.version} is too old. Use 14 or later.`);
      if (shared) await clearLeftovers(keeper);
      const role = `seatrial_${randomBytes(7).toString('hex')}`;
      await markOwner(keeper, role);
      return new Estate(admin, keeper, role, powers, shared);
    } catch (error) {
      await keeper.end();
      throw error;
    }
  }

  private constructor(
    admin: PostgresAddress,
    keeper: pg.Client,
    role: string,
    powers: Powers,
    shared: boolean,
  ) {
    this.role = role;
    this.#admin = admin;
    this.#keeper = keeper;
    this.#pool = new pg.Pool({ ...configFor(admin), max: 8 }).on('error', () => {});
    this.#superuser = powers.superuser;
    // Copying files is quicker, but forces checkpoints, which other users of a server would feel.
    this.#strategy = powers.version >= 15 && !shared ? 'strategy file_copy' : '';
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
      if (sweep) await dropAllOf(this.#keeper, this.role);
    } finally {
      await this.#keeper.end();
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
