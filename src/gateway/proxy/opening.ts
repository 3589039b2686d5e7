import type { Socket } from 'node:net';

/** `other-tls` names no HTTP version in its greeting, which some HTTP clients do not either. */
export type Opening = 'http' | 'https' | 'other-tls' | 'other';

const tlsHandshake = 0x16;

/**
 * What a client speaks, from its first bytes, which are left to be read again.
 * One that is silent for `patienceMs` is waiting for the server to speak first.
 */
export function openingOf(socket: Socket, patienceMs?: number): Promise<Opening> {
  return new Promise((resolve) => {
    const timer = patienceMs === undefined ? undefined : setTimeout(() => settle('other'), patienceMs);
    const onEnd = (): void => settle('other');
    function settle(opening: Opening): void {
      clearTimeout(timer);
      socket.off('readable', onReadable).off('end', onEnd).off('close', onEnd);
      resolve(opening);
    }
    function onReadable(): void {
      const bytes: Buffer | null = socket.read();
      if (!bytes) return;
      socket.unshift(bytes);
      if (bytes[0] === tlsHandshake) settle(bytes.includes('http/1.1') ? 'https' : 'other-tls');
      else settle(/^[A-Z-]{3,16} [/*]/.test(bytes.toString('latin1', 0, 18)) ? 'http' : 'other');
    }
    socket.on('readable', onReadable).on('end', onEnd).on('close', onEnd);
  });
}
