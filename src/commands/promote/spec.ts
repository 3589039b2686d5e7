import type { Run } from '../../core/run.ts';
import { findSpec } from '../../spec/find.ts';

/** Imported results name no spec of their own, so there must be one here, or at `spec`. */
export function requireSpec({ header }: Run, spec: string | undefined): void {
  if (header.source.type !== 'import') return;
  findSpec(
    spec,
    'A promoted task is kept beside a spec, whose agent runs it. Write one with "seatrial init -- COMMAND", where COMMAND starts your agent, or name one with --spec.',
  );
}
