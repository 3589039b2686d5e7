import type { Json } from './json.ts';

/**
 * A task's variable. Checks and fixtures see `value`; the clean input shows `text`.
 * Relations may respell any variable that is not `plain`.
 */
export type Variable = { text: string } & (
  | { type: 'plain'; value: Json }
  /** `value` is YYYY-MM-DD. */
  | { type: 'date'; value: string }
  /** `value` is HH:MM or HH:MM:SS, on the 24-hour clock. */
  | { type: 'time'; value: string }
  /** `currency` is an ISO 4217 code, or a symbol such as `$` that does not name one currency. */
  | { type: 'money'; value: number; currency: string | null }
  | { type: 'quantity'; value: number; unit: string }
  | { type: 'number'; value: number }
);

export const variableTypes = ['date', 'time', 'money', 'quantity', 'number'] as const;
export type VariableType = (typeof variableTypes)[number];
