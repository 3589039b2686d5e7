import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from '../../../core/errors.ts';
import { header } from '../../../core/headers.ts';
import { elementsIn, textsIn } from '../../../gateway/protocols/s3/xml.ts';
import { type Client, inBatches, textOf } from './client.ts';

/** `seatrial-MACHINE-PID-RUN-NUMBER`. No bucket with another kind of name is ever touched. */
const ours = /^(seatrial-([\da-f]{8})-(\d+)-[\da-f]{12})-\d+$/;

/** A run on a server that others share rewrites this object, in its bucket 0, to show that it lives. */
const lease = { key: 'lease', renewMs: 60_000, expiresMs: 24 * 3_600_000 };

/** The buckets that one run owns. */
export class Buckets {
  readonly #client: Client;
  readonly #region: string;
  readonly #machine = machineId();
  readonly #prefix = `seatrial-${this.#machine}-${process.pid}-${randomBytes(6).toString('hex')}`;
  readonly #made = new Set<string>();
  #count = 0;
  #renewal: NodeJS.Timeout | undefined;

  constructor(client: Client, region: string) {
    this.#client = client;
    this.#region = region;
  }

  async create(): Promise<string> {
    const bucket = `${this.#prefix}-${this.#count++}`;
    // S3 requires a LocationConstraint for every region except us-east-1, where it rejects one.
    const place = `<CreateBucketConfiguration><LocationConstraint>${this.#region}</LocationConstraint></CreateBucketConfiguration>`;
    this.#made.add(bucket);
    await this.#client.ask('PUT', { bucket, body: Buffer.from(this.#region === 'us-east-1' ? '' : place) });
    return bucket;
  }

  /** Removes a bucket with all that is in it. */
  async drop(bucket: string): Promise<void> {
    await this.#clear(bucket, { uploads: '' }, ['Upload'], 'UploadId');
    await this.#clear(bucket, { versions: '' }, ['Version', 'DeleteMarker'], 'VersionId');
    await this.#clear(bucket, { 'list-type': '2' }, ['Contents']);
    await this.#client.ask('DELETE', { bucket }, [404]);
    this.#made.delete(bucket);
  }

  /** For a server that outlives the run: clears what dead runs left, and takes out a lease. Call it first. */
  async takeLease(): Promise<void> {
    const names = textsIn(textOf(await this.#client.ask('GET', {})), 'Name').filter((name) =>
      ours.test(name),
    );
    // The lease goes last, so that clearing can be taken up again if it is cut short.
    for (const name of names.sort().reverse()) {
      // Another run may be clearing the same bucket, and what stays behind does this run no harm.
      await this.#isAbandoned(name)
        .then((abandoned) => (abandoned ? this.drop(name) : undefined))
        .catch(() => {});
    }
    const bucket = await this.create();
    const renew = (): Promise<unknown> => this.#client.ask('PUT', { bucket, key: lease.key });
    await renew();
    this.#renewal = setInterval(() => renew().catch(() => {}), lease.renewMs).unref();
  }

  async dropAll(): Promise<void> {
    clearInterval(this.#renewal);
    for (const bucket of [...this.#made].reverse()) await this.drop(bucket);
  }

  async #isAbandoned(name: string): Promise<boolean> {
    const [, prefix, machine, pid] = ours.exec(name) ?? [];
    if (machine === this.#machine) return !isRunning(Number(pid));
    const { headers } = await this.#client.ask('HEAD', { bucket: `${prefix}-0`, key: lease.key });
    // Both times are the server's, so no two clocks are compared.
    const time = (name: string): number => Date.parse(header(headers, name) ?? '');
    return time('date') - time('last-modified') > lease.expiresMs;
  }

  /** Deletes what a listing gives, a page at a time. Garage keeps no versions, and says so with a 501. */
  async #clear(
    bucket: string,
    query: Record<string, string>,
    elements: string[],
    id?: string,
  ): Promise<void> {
    for (let last = ''; ; ) {
      const page = textOf(await this.#client.ask('GET', { bucket, query }, [404, 501]));
      const entries = elementsIn(page, elements);
      const listing = JSON.stringify(entries.map(({ fields }) => fields));
      if (entries.length === 0 || listing === last) return;
      last = listing;
      await inBatches(entries, ({ fields }) => {
        const which = id ? { [id.charAt(0).toLowerCase() + id.slice(1)]: fields[id] ?? '' } : {};
        return this.#client.ask('DELETE', { bucket, key: fields.Key ?? '', query: which }, [404]);
      });
    }
  }
}

/** The same wherever a process id means the same process. Containers may share a host name, but not all of these. */
function machineId(): string {
  const [namespace, boot] = ['/proc/self/ns/pid', '/proc/sys/kernel/random/boot_id'];
  const linux =
    existsSync(namespace) && existsSync(boot) ? [readlinkSync(namespace), readFileSync(boot, 'utf8')] : [];
  return createHash('sha256')
    .update([hostname(), ...linux].join())
    .digest('hex')
    .slice(0, 8);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}
