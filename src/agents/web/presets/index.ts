import { a2a } from './a2a.ts';
import { agUi } from './ag-ui.ts';
import { langgraph } from './langgraph.ts';
import { openaiChat } from './openai-chat.ts';
import type { Preset } from './preset.ts';
import { vercelAi } from './vercel-ai.ts';

export const presetNames = [
  'openai-chat',
  'vercel-ai',
  'langgraph',
  'ag-ui',
  'a2a',
  'sse',
  'ndjson',
] as const;

export type PresetName = (typeof presetNames)[number];

/** The presets that make the request and read the reply. */
export const protocols: Partial<Record<PresetName, Preset>> = {
  'openai-chat': openaiChat,
  'vercel-ai': vercelAi,
  langgraph,
  'ag-ui': agUi,
  a2a,
};

/** The presets that only say how the reply is framed, whatever content type the app gives it. */
export const framings: Partial<Record<PresetName, string>> = {
  sse: 'text/event-stream',
  ndjson: 'application/x-ndjson',
};
