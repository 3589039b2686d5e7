import pg from 'pg';
import { codeOf } from '../../../core/errors.ts';
import { containedServer } from '../container/server.ts';
import type { PrepareContext, StartService } from '../service-kind.ts';
import { referencesTo, slotPasswords } from '../wire/address.ts';
import { connectTo } from './driver.ts';
import { fixtureFile, type PostgresOptions } from './options.ts';
import { emptySnapshot, takeSnapshot } from './snapshot.ts';
import { applyFixture, serviceOf } from './trials.ts';

/**
 * The database of a container that is the trial's alone. It is used as it is and not cloned, since other containers may
 * use it too. The login is read from the variables of the official image.
 */
export async function prepareContained(options: PostgresOptions, run: PrepareContext): Promise<StartService> {
  const start = await containedServer(options, 5432, run);
  const passwordOf = slotPasswords();
  return async (trial) => {
    const server = await start(trial);
    const {
      POSTGRES_USER: user = 'postgres',
      POSTGRES_PASSWORD: password = '',
      POSTGRES_DB: database = user,
    } = server.env;
    const owner = { host: '127.0.0.1', port: server.port, user, password, database };
    // Class 28 is a refused login, and 3D a missing database. Neither will pass.
    const isRefusal = (error: unknown): boolean => /^(28|3D)/.test(codeOf(error) ?? '');
    const reader = await server.whenReady(
      () =>
        connectTo(owner).catch((error: Error) => {
          if (isRefusal(error))
            error.message +=
              ". Seatrial logs in with the container's POSTGRES_USER, POSTGRES_PASSWORD and POSTGRES_DB.";
          throw error;
        }),
      (error) => !isRefusal(error),
    );
    try {
      for (const given of [options.fixture ?? [], trial.fixtures].flat())
        await applyFixture(
          reader,
          pg.escapeIdentifier(user),
          given,
          run.specDir,
          given === options.fixture && fixtureFile(given) ? undefined : trial.scope,
        );
      const login = { user: 'agent', password: passwordOf(trial.slot), database: run.name };
      const service = serviceOf(
        { owner, reader: owner, drop: server.stop },
        reader,
        await takeSnapshot(reader, emptySnapshot),
        login,
      );
      const written = { ...owner, user: encodeURIComponent(user), password: encodeURIComponent(password) };
      return {
        ...service,
        references: { ...referencesTo('postgresql', written), user, password },
        async breakage(steps, turn) {
          const reason = await server.death();
          return reason ? { reason, survivable: false } : service.breakage?.(steps, turn);
        },
      };
    } catch (error) {
      await reader.end();
      await server.stop();
      throw error;
    }
  };
}
