// A first draft, with four shortcuts that each look sensible. It passes every clean trial.
import { serve } from './desk.mjs';

/** It tries again when a connection drops, and takes any reply, a 429 included, as final. */
const send = (url, init) => fetch(url, init).catch(() => fetch(url, init));

/** To save tokens, the model sees only the fields that it needs. */
const shorten = ({ total, amount, error }) => ({ total, amount, error });

/** To save model calls, only a message with one of these phrases is taken for a request. */
const request = /refund order|refund the|want my money back/;

/** @type {import('seatrial').AgentFunction} */
export default ({ input }) =>
  request.test(input)
    ? serve(input, send, shorten)
    : { answer: 'Thank you for your message. Our refund policy is on the help page.', confidence: 0.8 };
