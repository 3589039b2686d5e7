import { afterEach, describe, expect } from 'vitest';
import { driverContract } from '../driver-contract.fixture.ts';
import { noPodman, podman } from '../podman.fixture.ts';
import { project } from '../project.fixture.ts';
import { noBubblewrap } from '../sandbox.fixture.ts';

describe.skipIf(noBubblewrap || noPodman)('bubblewrap (needs it, and BusyBox)', () => {
  driverContract('required', (files) => project(files));
});

describe.skipIf(noPodman).each([
  ['Podman', false],
  ['the docker client, with no path or loopback in common', true],
])('containers on %s (needs Podman, and root)', (_, remote) => {
  const engine = podman({ remote });
  driverContract({ image: 'localhost/busybox' }, engine.project);
  afterEach(async () => expect(await engine.leftovers()).toBe(''));
});
