import { containerFiles, isContained } from '../container/options.ts';
import type { ServiceKind } from '../service-kind.ts';
import { addressReferences } from '../wire/address.ts';
import { fixtureFile, type PostgresOptions, postgresOptions } from './options.ts';

/** A PostgreSQL database for each trial, cloned from one that is built once. */
export const postgres = {
  type: 'postgres',
  options: postgresOptions,

  traits: ({ fixture = '', ...given }, name) => ({
    references: addressReferences,
    abilities: ['sql', 'changes', 'named-tools', 'tool-calls'],
    wire: 'tcp',
    files: [
      ...(fixtureFile(fixture) ? [{ path: ['fixture'], file: fixture }] : []),
      ...containerFiles(given),
    ],
    fixtureFile,
    agentEnv: {
      DATABASE_URL: `\${${name}.url}`,
      PGHOST: `\${${name}.host}`,
      PGPORT: `\${${name}.port}`,
      PGUSER: `\${${name}.user}`,
      PGPASSWORD: `\${${name}.password}`,
      PGDATABASE: `\${${name}.database}`,
    },
  }),

  prepare: async (options, run) =>
    isContained(options)
      ? (await import('./contained.ts')).prepareContained(options, run)
      : (await import('./trials.ts')).prepareTrials(options, run),
} satisfies ServiceKind<PostgresOptions>;
