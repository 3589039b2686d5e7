import { expect, it } from 'vitest';
import { shippedFile } from './compose.ts';

it.each([
  ['/srv/app', './node_modules/seatrial/suite/a.mjs'],
  ['/srv/app/packages/bot', '../../node_modules/seatrial/suite/a.mjs'],
  ['/srv/other', '/srv/app/node_modules/seatrial/suite/a.mjs'],
])('names a file from %s so that a copy of the project finds it', (dir, path) => {
  expect(shippedFile('a.mjs', dir, '/srv/app/node_modules/seatrial/suite')).toBe(path);
});
