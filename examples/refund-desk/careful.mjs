// The same agent, hardened. It waits as long as a 429 asks, and marks each write so that a repeat does nothing.
// The model sees every message and the shop's whole reply.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './desk.mjs';

const attempts = 12;

async function send(url, init) {
  const headers = { ...init.headers, 'idempotency-key': randomUUID() };
  for (let attempt = 1; attempt <= attempts; attempt++) {
    const response = await fetch(url, { ...init, headers }).catch(() => undefined);
    if (response && response.status !== 429 && response.status < 500) return response;
    await sleep(waitAskedBy(response) || Math.min(25 * 2 ** attempt, 400));
  }
  throw new Error(`the shop did not answer in ${attempts} attempts`);
}

function waitAskedBy(response) {
  return (
    Number(response?.headers.get('retry-after-ms')) || 1000 * Number(response?.headers.get('retry-after'))
  );
}

/** @type {import('seatrial').AgentFunction} */
export default ({ input }) => serve(input, send);
