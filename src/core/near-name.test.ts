import { expect, test } from 'vitest';
import { nearCall, nearName, nearPath } from './near-name.ts';

test.each([
  ['POST /refund', 'POST /refunds'],
  ['POST /refnds', 'POST /refunds'],
  ['/rfeunds/:id', 'POST /refunds/17'],
  ['POST /Refunds', 'POST /refunds'],
  ['POST /gift_cards', 'POST /gift-cards'],
  ['POST /charges', 'POST /api/v1/charges'],
  ['POST /charge', 'POST /billing/charges'],
  ['POST /api/charges', 'POST /charges'],
  ['POST /v1/charges', 'POST /v2/charges'],
  ['DELETE /orders', 'DELETE /orders/17'],
  ['DELETE /orders/*', 'DELETE /orders'],
  ['DELETE /orders/.*', 'DELETE /orders/17'],
  ['DELETE orders/*', 'DELETE /orders/17'],
  ['DELETE /orders/a17', 'DELETE /orders/A17'],
  ['DELETE /users/a@b.example', 'DELETE /users/a%40b.example'],
  ['refunds', 'POST /refunds'],
  ['send_certifiacte', 'send_certificate'],
  ['send_mail', 'send_email'],
  ['sendEmail', 'send_email'],
  ['sendxemail', 'send_email'],
  ['senEdmail', 'sendEmail'],
  ['gte_user', 'get_user'],
  ['ge_user', 'get_user'],
  ['POST /pya', 'POST /pay'],
  ['/delete_user/', 'delete_user'],
  ['delte_*', 'delete_user'],
  ['refund', 'mcp__shop__refund'],
  ['refund', 'shop_refund'],
  ['mcp__shop__refund', 'refund'],
  ['shop.refund', 'mcp__shop__refund'],
  ['DELETE FROM orders', 'DELETE orders'],
  ['DELETE public.orders', 'DELETE orders'],
  ['DELETE orders', 'DELETE sales.orders'],
  ['INSRT refunds', 'UPDATE orders; INSERT refunds'],
])('%s is a slip for %s', (pattern, name) => {
  expect(nearCall(pattern, ['respond', name], ['shop'])).toBe(name);
});

test.each([
  ['DELETE /orders/*', 'GET /orders/7'],
  ['POST /refunds/18', 'POST /refunds/17'],
  ['POST /refunds/B17', 'POST /refunds/A17'],
  ['POST /orders/*', 'POST /orders'],
  ['POST /orders', 'POST /orders/7/refund'],
  ['POST /orders/*/cancel', 'POST /orders/7/refund'],
  ['POST /orders/:id', 'POST /orders/7/refund'],
  ['GET /invoices', 'GET /invoices/7'],
  ['POST /cards', 'POST /carts'],
  ['GET /users', 'GET /users/7'],
  ['GET /users', 'GET /teams/7/users'],
  ['GET /admin/orders', 'GET /orders'],
  ['set_user', 'get_user'],
  ['unlock_account', 'lock_account'],
  ['unsubscribe', 'subscribe'],
  ['decrement', 'increment'],
  ['refund', 'get_refund'],
  ['delete_order', 'select_order'],
  ['update_reservation', 'get_reservation'],
  ['mcp__live__refund', 'mcp__staging__refund'],
  ['orders', 'GET /orders'],
  ['cc_manager', 'bcc_manager'],
  ['id', 'uid'],
  ['/admin', 'admin'],
  ['HSET', 'HGET'],
  ['DELETE orders', 'SELECT orders'],
  ['DELETE *', 'GET /orders'],
])('%s is no slip for %s', (pattern, name) => {
  expect(nearCall(pattern, [name], ['shop'])).toBeUndefined();
});

test('a name may differ in tense, and a path in its folders', () => {
  expect(nearName('refund', ['total', 'refunded'])).toBe('refunded');
  expect(nearName('paid', ['unpaid'])).toBeUndefined();
  expect(nearPath('tests/*', ['tests_old.py', 'src/test/a.py'])).toBe('src/test/a.py');
  expect(nearPath('refund:{id}', ['refund_count', 'shop:refunds:7'], ':')).toBe('shop:refunds:7');
});
