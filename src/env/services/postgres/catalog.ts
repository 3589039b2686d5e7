import type pg from 'pg';

/** A table, a partition or a view. */
export interface Table {
  oid: number;
  /** Qualified and quoted, for SQL. */
  sql: string;
  /** As changes name it. A partition goes by the name of its whole table. */
  target: string;
  partition: boolean;
  /** The file that holds its rows, which TRUNCATE and a rewrite replace. 0 if it stores none. */
  file: number;
  columns: string;
  /** Differs once a default, constraint, index, trigger, policy or view's query does. */
  attachments: string;
  /** Its primary key's columns. */
  key: string[] | null;
  /** A transaction holds or awaits a lock that would keep us from reading it. */
  locked: boolean;
}

const ids = (catalog: string, column: string, id = 'oid'): string =>
  `array(select ${id} from pg_catalog.${catalog} where ${column} = c.oid order by 1)`;

// Objects that initdb made have ids under 16384. So do those made in single-user mode, as an image's set-up may use.
const text = `
  select c.oid, format('%I.%I', n.nspname, c.relname) as sql, c.relispartition as partition,
    (select concat(nullif(nspname, 'public') || '.', relname)
     from pg_catalog.pg_class r join pg_catalog.pg_namespace s on s.oid = r.relnamespace
     where r.oid = coalesce(pg_partition_root(c.oid), c.oid)) as target,
    case when c.relispopulated then c.relfilenode else 0 end as file,
    array(select (attnum, attname, atttypid, atttypmod, attnotnull) from pg_catalog.pg_attribute
          where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum)::text as columns,
    concat(c.relrowsecurity, ${ids('pg_attrdef', 'adrelid')}, ${ids('pg_constraint', 'conrelid')},
      ${ids('pg_index', 'indrelid', 'indexrelid')}, ${ids('pg_policy', 'polrelid')},
      ${ids('pg_trigger', 'not tgisinternal and tgrelid', '(oid, tgenabled)')},
      ${ids('pg_rewrite', 'ev_class', 'xmin::text')}) as attachments,
    (select array_agg(attname::text) from pg_catalog.pg_index, pg_catalog.pg_attribute
     where indrelid = c.oid and indisprimary and attrelid = c.oid and attnum = any(indkey)) as key,
    c.oid in (select relation from pg_lock_status()
              where mode = 'AccessExclusiveLock' and locktype = 'relation'
                and database = (select oid from pg_catalog.pg_database where datname = current_database())) as locked
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where c.oid >= 12000 and (c.oid >= 16384 or n.nspname not in ('pg_catalog', 'information_schema'))
    and c.relkind in ('r', 'p', 'm', 'v', 'f') and c.relpersistence <> 't'
  order by c.relispartition, c.oid`;

export async function readCatalog(client: pg.Client): Promise<Table[]> {
  return (await client.query<Table>({ name: 'catalog', text })).rows;
}
