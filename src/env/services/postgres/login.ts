import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { type ConnectionOptions, connect as connectTls } from 'node:tls';
import { cutMessage, type Message, message, opening } from '../../../gateway/protocols/postgres/messages.ts';
import type { Address } from '../wire/address.ts';
import { Peer } from '../wire/peer.ts';

export interface PostgresAddress extends Address {
  ssl?: ConnectionOptions;
}

/** Codes of the Authentication message. */
export const authentication = { ok: 0, cleartext: 3, md5: 5, sasl: 10, saslContinue: 11, saslFinal: 12 };

export async function dial({ host, port, ssl }: PostgresAddress): Promise<Socket> {
  const socket = connect({ host, port, noDelay: true });
  await once(socket, 'connect');
  if (!ssl) return socket;
  socket.write(message('', opening.ssl));
  const [answer] = await once(socket, 'data');
  if (String(answer) !== 'S') {
    socket.destroy();
    throw new Error('the server refused TLS');
  }
  const secure = connectTls({ ...ssl, socket, host, servername: isIP(host) ? undefined : host });
  await once(secure, 'secureConnect');
  return secure;
}

/**
 * Logs in with the agent's own settings, which a driver would replace with its own. The greeting is all that the
 * server said once it had the password, and ends in ReadyForQuery unless it refused.
 */
export async function logIn(
  address: PostgresAddress,
  settings: Readonly<Record<string, string>>,
): Promise<{ server: Peer<Message>; greeting: Message[] }> {
  const { user, password, database } = address;
  const server = new Peer(await dial(address), cutMessage);
  server.write(message('', opening.version3, ...Object.entries({ ...settings, user, database }).flat(), ''));
  const greeting: Message[] = [];
  const nonce = `n=,r=${randomBytes(18).toString('base64')}`;
  let expectedSignature = '';
  for (let said = await server.next(); said; said = await server.next()) {
    const code = said.type === 'R' ? said.body.readInt32BE() : authentication.ok;
    const data = said.body.subarray(4);
    if (code === authentication.ok) greeting.push(said);
    else if (code === authentication.cleartext) server.write(message('p', password));
    else if (code === authentication.md5) server.write(message('p', `md5${md5(md5(password + user), data)}`));
    else if (code === authentication.sasl)
      server.write(message('p', 'SCRAM-SHA-256', nonce.length + 3, Buffer.from(`n,,${nonce}`)));
    else if (code === authentication.saslContinue) {
      const { proof, signature } = scram(password, nonce, data.toString());
      expectedSignature = signature;
      server.write(message('p', Buffer.from(proof)));
    } else if (code !== authentication.saslFinal || data.toString() !== expectedSignature) {
      server.socket.destroy();
      throw new Error('the server must log roles in by password: scram-sha-256, md5 or password');
    }
    if (said.type === 'Z') break;
  }
  return { server, greeting };
}

function md5(text: string, salt: Uint8Array = new Uint8Array()): string {
  return createHash('md5').update(text).update(salt).digest('hex');
}

/** RFC 5802, section 3. Our passwords are ASCII, so they need no preparation. */
function scram(password: string, first: string, challenge: string): { proof: string; signature: string } {
  const [, nonce, salt = '', rounds] = /^r=([^,]+),s=([^,]+),i=(\d+)/.exec(challenge) ?? [];
  const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();
  const salted = pbkdf2Sync(password, Buffer.from(salt, 'base64'), Number(rounds), 32, 'sha256');
  const last = `c=biws,r=${nonce}`;
  const transcript = [first, challenge, last].join(',');
  const key = hmac(salted, 'Client Key');
  const mask = hmac(createHash('sha256').update(key).digest(), transcript);
  return {
    proof: `${last},p=${Buffer.from(key.map((byte, at) => byte ^ mask.readUInt8(at))).toString('base64')}`,
    signature: `v=${hmac(hmac(salted, 'Server Key'), transcript).toString('base64')}`,
  };
}
