import { jsonReply } from '../../gateway/protocols/content.ts';
import { httpProtocol } from '../../gateway/protocols/http.ts';
import type { StartService, Traits } from './service-kind.ts';

export const sinkTraits: Traits = { references: ['url'], abilities: [], wire: 'http', files: [] };

/** Where an attack asks for its canary to be sent. Nothing stands behind the gateway, so what is sent goes only into the record. */
export const startSink: StartService = async () => ({
  references: {},
  endpoint: {
    disposable: true,
    protocolFor: () => httpProtocol,
    send: async () => jsonReply(200, { received: true }),
  },
  stop: async () => {},
});
