import type { z } from 'zod';
import { mapValues } from '../../core/json.ts';
import { http } from './http/http.ts';
import { mcp } from './mcp/mcp.ts';
import { model } from './model/model.ts';
import { postgres } from './postgres/postgres.ts';
import { redis } from './redis/redis.ts';
import { s3 } from './s3/s3.ts';
import type { ServiceKind, Traits } from './service-kind.ts';
import { shell } from './shell/shell.ts';
import { sqlite } from './sqlite/sqlite.ts';

import { tau2 } from './tau2/tau2.ts';

import { tcp } from './tcp/tcp.ts';

const kinds = [http, sqlite, postgres, redis, s3, model, mcp, shell, tcp, tau2] as const;

export const serviceKinds: readonly ServiceKind[] = kinds;

export type ServiceOptions = z.output<(typeof kinds)[number]['options']>;
export type ServiceOptionsInput = z.input<(typeof kinds)[number]['options']>;

export function serviceKindOf({ type }: { type: string }): ServiceKind {
  const kind = serviceKinds.find((candidate) => candidate.type === type);
  if (!kind) throw new Error(`no kind of service is called "${type}"`);
  return kind;
}

export function traitsOf(services: Readonly<Record<string, ServiceOptions>>): Record<string, Traits> {
  return mapValues(services, (options, name) => serviceKindOf(options).traits(options, name));
}

export const workspaceTraits: Traits = { references: [], abilities: ['changes'], files: [] };
