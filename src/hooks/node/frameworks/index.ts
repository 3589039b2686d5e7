import type { Hook } from './hook.ts';
import { langchain } from './langchain.ts';
import { openaiAgents } from './openai-agents.ts';
import { vercelAi } from './vercel-ai.ts';

export const hooks: readonly Hook[] = [vercelAi, openaiAgents, langchain];
