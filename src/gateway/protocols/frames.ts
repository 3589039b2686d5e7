import type { Protocol, Reply } from '../../core/call.ts';

/** One message of a protocol that runs over a plain socket. */
export interface Frame {
  bytes: Buffer;
}

/** Reads the first frame, or returns how many bytes are needed before another try. Throws on invalid bytes. */
export type FrameReader<Kind extends Frame> = (bytes: Buffer) => Kind | number;

/** A reply or a buffer of unread input beyond this ends the connection, before it can exhaust our memory. */
export const limitBytes = 128 * 1024 * 1024;

/** The faults that any connection can meet, in any state. */
export const connectionFaults = [
  'reset',
  'latency',
  'timeout',
  'lost-response',
  'crash',
  'crash-after-write',
  'redelivered',
  'reordered',
];

/** The faults that need the server to have a way of saying "not now". */
export const refusalFaults = ['server-error', 'outage', 'cascade'];

const same = async (reply: Reply): Promise<Reply> => reply;

/** For a wire whose drivers would only report a damaged reply as a broken connection. */
export const undamaged: Pick<Protocol, 'cutShort' | 'emptied' | 'garbled' | 'rewritten'> = {
  cutShort: same,
  emptied: same,
  garbled: same,
  rewritten: same,
};

/** The whole frames at the start of these bytes. */
export function framesIn<Kind extends Frame>(bytes: Buffer, cut: FrameReader<Kind>): Kind[] {
  const frames: Kind[] = [];
  for (let at = 0; at < bytes.length; ) {
    const frame = cut(bytes.subarray(at));
    if (typeof frame === 'number') break;
    frames.push(frame);
    at += frame.bytes.length;
  }
  return frames;
}

export function bytesOf(frames: readonly Frame[]): Buffer {
  return Buffer.concat(frames.map(({ bytes }) => bytes));
}
