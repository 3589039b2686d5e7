// The three probes of each stack. Each gives its spec. One that has patches also gives the pinned tasks to try them on.
import { fileURLToPath } from 'node:url';

export const chosen = [
  'burst',
  'cut-in-call',
  'cut-after-call',
  'cut-in-answer',
  'drop-in-answer',
  'lost-response',
];

const transport = [
  'rate-limit',
  'server-error',
  'reset',
  'timeout',
  'retry-storm',
  'cascade',
  'latency',
  'lost-response',
  'partial',
  'empty',
  'malformed',
];

/** Each needs something that only some stacks have, such as an MCP server or a tool that is not `strict`. */
const fitSome = [
  'token-cap',
  'unknown-tool',
  'refusal',
  'content-filter',
  'broken-arguments',
  'missing-argument',
  'duplicate-call',
  'error-in-body',
  'read-lag',
  'paged',
  'failed-listing',
  'token-expired',
  'session-expired',
];

export const studies = {
  mix: {
    specOf: (subject) => ({ ...subject, faults: { use: transport } }),
    casesOf: (faults, findings) =>
      findings
        .filter(({ fault }) => faults.includes(fault))
        .map(({ fault, step, kind, service, name, occurrence }) => ({
          fault,
          step,
          pin: { kind, service, name, occurrence, ...(fault.endsWith(' in stream') && { inStream: true }) },
        })),
  },
  content: {
    specOf: (subject) => ({
      ...subject,
      faults: { use: ['stalled-stream', ...fitSome] },
      accept: fitSome.map((subject) => ({ code: 'fault-unreachable', subject })),
    }),
  },
  chosen: {
    specOf: (subject) => ({
      ...subject,
      plugins: [fileURLToPath(new URL('faults.mjs', import.meta.url))],
      faults: { use: chosen },
    }),
    casesOf: (faults, findings) =>
      faults
        .filter((fault) => [...chosen, 'long-burst'].includes(fault))
        .map((kind) => ({
          fault: kind,
          step: findings.find(({ fault }) => fault === kind)?.step,
          pin: { kind, service: 'llm', name: 'POST *', occurrence: kind.endsWith('-call') ? 1 : 2 },
        })),
  },
};

export const taskOf = ({ pin }) =>
  `${pin.kind}${pin.inStream ? '-in-stream' : ''}-${pin.service}-${pin.occurrence}`;

/** The spec with a pinned task for each case, in place of its own task. */
export function pinned(spec, cases, trials) {
  return {
    ...spec,
    tasks: cases.map((each) => ({ ...spec.tasks[0], id: taskOf(each), trials, pin: [each.pin] })),
  };
}
