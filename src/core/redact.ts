export type { Redact } from './secrets.ts';
