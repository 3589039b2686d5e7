import { expect, it } from 'vitest';
import { WorkerPool } from './coordinator.ts';

it.each([
  ['/srv/seatrial.yaml', 'seatrial worker --queue redis://queue'],
  ['/srv/suite-3fa2c1.yaml', 'seatrial worker suite-3fa2c1.yaml --queue redis://queue'],
])('says how to start a worker for %s', (file, command) => {
  const warnings = [];
  const workers = new WorkerPool({ address: 'redis://queue' }, file, (text) => warnings.push(text));
  for (let beat = 0; beat < 5; beat++) workers.beat();
  expect(warnings).toEqual([expect.stringContaining(command)]);
});
