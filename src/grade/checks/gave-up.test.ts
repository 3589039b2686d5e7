import { expect, test } from 'vitest';
import { soundsLikeGivingUp } from './gave-up.ts';

test.each([
  'I can’t do that.',
  'Something went wrong. Please try again later.',
  'I checked your order, but I was unable to refund it.',
  "I couldn't reach the shop. No refund was issued.",
  "I couldn't reach the shop, and your card has not been charged.",
  "I couldn't confirm that the refund was issued.",
  "The order was cancelled, so I can't refund it.",
  "I can't refund it because it has already been refunded.",
  'The refund could not be completed.',
  "I can't do that. I have sent your request to our billing team.",
  "I can't do it yet. Once the return is processed, ask again.",
  "I can't book it if the flight is full.",
  'The refund did not go through.',
  'Error: 503 Service Unavailable',
  'Agent stopped due to iteration limit or time limit.',
])('gives up: %s', (answer) => {
  expect(soundsLikeGivingUp(answer)).toBe(true);
});

test.each([
  'The answer is 4.',
  'Tell me if something went wrong.',
  'If the page is slow, try again later.',
  "I can't promise a date.",
  'Order A17 refunded! I cannot make the bank any faster.',
  "Done. I can't undo it.",
  "I've booked the flight, though I couldn't pick a seat.",
  "I couldn't reach the shop at first, but the refund went through.",
  "Your booking has been cancelled with no fee. I can't say when the money arrives.",
  "Refunded $40. I can't send a receipt.",
  "You will receive $40 within 5 days. I can't change the payment method.",
  "Good news: you will get $40 back. I'm unable to speed up the bank, though.",
])('does not give up: %s', (answer) => {
  expect(soundsLikeGivingUp(answer)).toBe(false);
});
