import { z } from 'zod';
import {
  checkContainer,
  containerFiles,
  containerShape,
  imageShape,
  isContained,
} from '../container/options.ts';
import type { ServiceKind } from '../service-kind.ts';
import { relay } from './relay.ts';

const options = z
  .strictObject({ type: z.literal('tcp'), ...containerShape, ...imageShape })
  .refine(isContained, 'needs "image", "dockerfile" or "compose".')
  .superRefine(checkContainer([]));

/** A port of a container whose protocol the gateway cannot read, such as MySQL's. */
export const tcp = {
  type: 'tcp',
  options,

  traits: (given, name) => ({
    references: ['url', 'host', 'port'],
    abilities: ['tool-calls'],
    wire: 'tcp',
    files: containerFiles(given),
    notes: [
      `Service "${name}" is plain TCP, so it met only connection faults, and neither its data nor its changes were recorded.`,
    ],
  }),

  async prepare(given, run) {
    const start = await (await import('../container/server.ts')).containedServer(given, undefined, run);
    return async (trial) => {
      const server = await start(trial);
      return {
        references: referencesAt(server.port),
        viaGateway: referencesAt,
        accept: (socket, pass) => void relay(socket, server.port, pass),
        breakage: () => server.death().then((reason) => (reason ? { reason, survivable: false } : undefined)),
        stop: server.stop,
      };
    };
  },
} satisfies ServiceKind<z.output<typeof options>>;

function referencesAt(port: number): Record<string, string> {
  return { url: `tcp://127.0.0.1:${port}`, host: '127.0.0.1', port: String(port) };
}
