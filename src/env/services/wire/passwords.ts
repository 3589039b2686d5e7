import { createHmac, randomBytes } from 'node:crypto';

export function newPassword(): string {
  return randomBytes(16).toString('hex');
}

/**
 * The password that an agent gives the gateway. It lasts as long as its slot, because a module agent keeps the
 * one it was first given. The gateway trades it for the trial's own, which the agent never sees.
 */
export function slotPasswords(): (slot: number) => string {
  const key = newPassword();
  return (slot) => createHmac('sha256', key).update(String(slot)).digest('hex').slice(0, 32);
}
