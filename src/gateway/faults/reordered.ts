import { z } from 'zod';
import type { Call } from '../../core/call.ts';
import { callPattern } from '../../core/call-pattern.ts';
import { pause } from '../../core/time.ts';
import { defineFault } from './fault.ts';
import { arrivalMs, type OpenCalls } from './open-calls.ts';

/** How long a call waits for one that has yet to be made. An agent that has been changed may no longer make it. */
const patienceMs = 2000;
/** Time for the agent to act on one reply before it gets the next. */
const gapMs = 100;

const addressSchema = z.strictObject({
  service: z.string().min(1).describe('The service that gets the call.'),
  name: z.string().min(1).describe('The call, as "seatrial show" names it. "*" stands for any text.'),
  occurrence: z.int().min(1).default(1).describe('Which of the matching calls, counted from 1.'),
});

type Address = z.output<typeof addressSchema>;

/** A call is overtaken: it reaches its service, and is answered, only after those that were made beside it. */
export const reordered = defineFault({
  kind: 'reordered',
  needs: 'calls that are made in parallel',
  options: {
    after: z
      .array(addressSchema)
      .min(1)
      .optional()
      .describe(
        'In a pin: the calls that finish first, in this order. Default: all that are under way beside it.',
      ),
  },
  probedByDefault: true,
  onlyDelays: true,

  async holdsBack(call, { after = [] }, open) {
    const previous = after[after.findIndex((address) => isAt(address, call)) - 1];
    if (!previous) return false;
    await waitFor([previous], call, open);
    await pause(gapMs, call.signal);
    return true;
  },

  async inject(call, next, { options: { after }, open, wait }) {
    const isOvertaken = await (after ? waitFor(after, call, open) : waitForRest(call, open));
    if (isOvertaken) await wait(gapMs);
    return next();
  },
});

/** Waits for these calls to finish. An agent that will not make them until it has this reply has stood the test. */
async function waitFor(addresses: readonly Address[], call: Call, open: OpenCalls): Promise<true> {
  const areIn = (calls: readonly Call[]): boolean =>
    addresses.every((address) => calls.some((other) => isAt(address, other)));
  const areMade = (): boolean => areIn([...open.finished, ...open.beside(call)]);
  if (await open.until(areMade, patienceMs, call.signal))
    await open.until(() => areIn(open.finished), 5 * patienceMs, call.signal);
  return true;
}

/** False if the call was made alone. It waits only for later calls, so no two wait for each other. */
async function waitForRest(call: Call, open: OpenCalls): Promise<boolean> {
  if (!(await open.until(() => open.after(call).length > 0, arrivalMs, call.signal))) return false;
  await open.until(() => open.after(call).length === 0, 5 * patienceMs, call.signal);
  return true;
}

/** `Call.nth` keeps its counts for each test, so an address keeps its own. */
const tests = new WeakMap<Address, (call: { service: string | null; name: string }) => boolean>();

function isAt(address: Address, call: Call): boolean {
  const named = callPattern(address.name);
  const fits = tests.get(address) ?? (({ service, name }) => service === address.service && named(name));
  tests.set(address, fits);
  return fits(call) && call.nth(fits) === address.occurrence;
}
