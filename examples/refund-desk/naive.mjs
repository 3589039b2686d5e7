// A first draft. It tries again when a connection drops, and takes any reply, a 429 included, as final.
import { serve } from './desk.mjs';

const send = (url, init) => fetch(url, init).catch(() => fetch(url, init));

/** @type {import('seatrial').AgentFunction} */
export default ({ input }) => serve(input, send);
