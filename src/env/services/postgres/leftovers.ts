import pg from 'pg';

const mark = 'Made by Seatrial for one run. The next run drops it if that one was killed.';

/** The key of a run's advisory lock is the number in its role's name. */
const lockKeyOf = (role: string): string => `('x' || lpad(substr(${role}, 10), 16, '0'))::bit(64)::bigint`;

/** Makes the run's role, marked as ours, and holds a lock for as long as this connection lives. */
export async function markOwner(keeper: pg.Client, role: string): Promise<void> {
  await keeper.query(
    `select pg_advisory_lock(${lockKeyOf(`'${role}'`)});
     create role ${role}; comment on role ${role} is '${mark}'; grant ${role} to current_user`,
  );
}

/** Drops what belongs to runs that this same user began, and whose lock is gone. */
export async function clearLeftovers(keeper: pg.Client): Promise<void> {
  const { rows } = await keeper.query<{ role: string }>(
    `with ours as materialized (
       select rolname as role from pg_roles r
       where rolname ~ '^seatrial_[0-9a-f]{14}$' and shobj_description(r.oid, 'pg_authid') = $1
         and exists (select from pg_auth_members where roleid = r.oid and pg_get_userbyid(member) = current_user))
     select role from ours where not exists (
       select from pg_locks
       where locktype = 'advisory' and (classid::bigint << 32 | objid::bigint) = ${lockKeyOf('role')})`,
    [mark],
  );
  // Another run may be clearing the same things, and what resists must not stop this one.
  for (const { role } of rows) await dropAllOf(keeper, role).catch(() => {});
}

/** A name alone is no proof: roles must be members of the run's, and databases be owned by one. The mark goes last. */
export async function dropAllOf(keeper: pg.Client, role: string): Promise<void> {
  const { rows } = await keeper.query<{ type: 'database' | 'role'; name: string }>(
    `select 'database' as type, datname as name from pg_database
     where starts_with(datname, $1::text || '_') and pg_has_role(datdba, $1::text::name, 'member')
     union all select 'role', rolname from pg_roles
     where starts_with(rolname, $1::text || '_') and pg_has_role(oid, $1::text::name, 'member')
     order by type`,
    [role],
  );
  for (const { type, name } of rows) {
    const quoted = pg.escapeIdentifier(name);
    if (type === 'database') await keeper.query(`alter database ${quoted} is_template false`).catch(() => {});
    await keeper.query(`drop ${type} if exists ${quoted} ${type === 'database' ? 'with (force)' : ''}`);
  }
  await keeper.query(`drop role if exists ${role}`);
}
