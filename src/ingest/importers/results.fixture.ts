import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { InputError } from '../../core/errors.ts';
import { openRun } from '../../engine/run/open.ts';
import { report } from '../../present/data/report.ts';

/** A fresh folder with these files. Anything but text and bytes is written as JSON. */
export function folderWith(files: Record<string, unknown>): string {
  const dir = mkdtempSync(join(tmpdir(), 'results-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(dir, name), raw ? content : JSON.stringify(content));
  }
  return dir;
}

/** Its name says nothing of its format. */
export const fileWith = (content: unknown): string => join(folderWith({ results: content }), 'results');

export const jsonLines = (rows: unknown[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** By agent, each trial as `TASK OUTCOME`. */
export async function outcomesIn(
  location: string | string[],
  options = {},
): Promise<Record<string, string[]>> {
  const run = await openRun(location, options);
  expect(report(run).unfinished).toBeNull();
  return Object.fromEntries(
    run.header.design.agents.map((name) => [
      name,
      run.trials
        .filter(({ agent }) => agent === name)
        .map(({ task, outcome, unscored }) => `${task} ${unscored ? 'unscored' : outcome}`),
    ]),
  );
}

export async function refusal(location: string | string[], options = {}): Promise<string> {
  const error = await openRun(location, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}
