// Which of a trial's model calls later trials may have too.
// The choice must not depend on what the model said. If only good replies were lent, a borrower would draw again after
// each bad one, and pass more often than it would alone.

import { isObject, parseJson } from '../../core/json.ts';
import { REDACTED } from '../../core/secrets.ts';
import type { Step } from '../../core/step.ts';
import { isUpstreamsFault } from '../../env/services/model/breakage.ts';

/** In characters. The later calls of a trial with more traffic than this are paid for again. */
const mostLent = 2 ** 25;

/** `models` are the names of the services with a real model. */
export function lendable(steps: Iterable<Step>, models: ReadonlySet<string>): Step[] {
  const lent: Step[] = [];
  let size = 0;
  for (const step of steps) {
    if (!step.pace || !models.has(step.service ?? '') || !canLend(step)) continue;
    size += (step.request?.body.length ?? 0) + (step.real?.body.length ?? 0);
    if (size > mostLent) break;
    lent.push({ ...step, delivered: null, changes: null });
  }
  return lent;
}

function canLend(step: Step): boolean {
  const { request, real, fault } = step;
  // A message on a WebSocket builds on what that connection has carried.
  if (request?.method !== 'POST' || actsOnServer(request.body)) return false;
  // The record has lost the secret, and a reply that leaks one must leak it in full.
  if (request.body.includes(REDACTED) || real?.body.includes(REDACTED)) return false;
  // It was the fault that cut this reply short, and not the agent.
  if (fault && !real?.complete) return false;
  return !isUpstreamsFault(step);
}

/** Tools that the provider runs, and that may change something. */
const hostedWriter = /mcp|code_(interpreter|execution)/;

/** Whether a request starts work or changes state at the provider, which a borrowed reply would leave undone. */
function actsOnServer(text: string): boolean {
  const body = parseJson(text);
  if (!isObject(body)) return true;
  const { background, conversation, container, mcp_servers: servers, tools } = body;
  if (background || conversation || container || servers) return true;
  return Array.isArray(tools) && tools.some((tool) => isObject(tool) && hostedWriter.test(String(tool.type)));
}
