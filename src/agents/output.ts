import { z } from 'zod';
import { asText, atPointer, type Json, parseJson } from '../core/json.ts';
import { pointerSchema } from '../core/schemas.ts';
import { clipped } from '../core/text.ts';
import type { AgentReply, AgentResult } from './agent-kind.ts';
import { answerAt, answerIn, saidSoFar } from './stream.ts';
import { type Stream, streamIn } from './stream-events.ts';

export const outputSchema = z
  .strictObject({
    answer: pointerSchema.optional().describe('A JSON Pointer to the answer, such as /result.'),
    confidence: pointerSchema
      .optional()
      .describe("A JSON Pointer to the agent's own chance, from 0 to 1, that it succeeded."),
    gaveUp: pointerSchema
      .optional()
      .describe('A JSON Pointer to a field that is true when the agent failed and knows it.'),
  })
  .describe(
    'Picks fields from JSON output, or from each of its lines or events. Default: the whole output is the answer.',
  );

export type Pointers = z.output<typeof outputSchema>;

/** How a turn went, by all of an agent's output, streamed or not. */
export function readOutput(
  output: string,
  pointers: Pointers | undefined,
  verb: 'printed' | 'sent',
  contentType?: string,
): AgentResult {
  const ended = (reply: AgentReply | string): AgentResult =>
    typeof reply === 'string'
      ? {
          ending: 'failed',
          how: 'bad-reply',
          reason: reply,
          answer: saidSoFar(output, contentType),
          stderr: '',
        }
      : {
          ending: 'answered',
          ...reply,
          stderr: '',
          ...(verb === 'sent' && pointers?.answer && { sent: output }),
        };
  const stream = streamIn(output, contentType);
  if (!stream) return ended(pickReply(output, pointers, verb));

  const picked = pointers?.answer ? answerAt(stream, pointers.answer) : undefined;
  const said = picked ?? answerIn(stream);
  if (said?.error) return ended(`${verb} an error: ${said.error}`);
  if (!said) return ended(pickReply(output, pointers, verb));
  if (said.unclear !== undefined && !pointers?.answer) {
    const reason = `${verb} a stream with text at ${said.unclear}, which may or may not be part of its answer. Say where the answer is in each event, as in output: { answer: ${said.unclear} }.`;
    return { ending: 'errored', reason, stderr: '' };
  }
  const gaveUp = lastAt(stream, pointers?.gaveUp);
  // The streamed text may itself be the JSON that the pointers are for.
  if (pointers?.answer && !picked && !saysYes(gaveUp)) {
    const isJson = parseJson(asText(said.answer)) !== undefined;
    return ended(
      isJson
        ? pickReply(asText(said.answer), pointers, verb)
        : `${verb} no event with anything at ${pointers.answer}`,
    );
  }
  return ended(replyOf(said.answer, lastAt(stream, pointers?.confidence), gaveUp));
}

function lastAt({ events }: Stream, pointer: string | undefined): Json | undefined {
  const values = pointer === undefined ? [] : events.map(({ data }) => atPointer(data, pointer));
  return values.findLast((value) => value !== undefined && value !== null);
}

/** The reply in output that is not streamed, or a sentence on why there is none. */
export function pickReply(
  output: string,
  pointers: Pointers | undefined,
  verb: 'printed' | 'sent' = 'printed',
): AgentReply | string {
  if (!pointers) return { answer: output };
  // Programs often log before they print their result.
  const data = parseJson(output) ?? parseJson(output.trimEnd().split('\n').at(-1) ?? '');
  if (data === undefined) return `${verb} something that is not JSON, which "output" needs`;
  const at = (pointer: string | undefined): Json | undefined =>
    pointer === undefined ? undefined : atPointer(data, pointer);
  const answer = at(pointers.answer ?? '');
  const gaveUp = at(pointers.gaveUp);
  if (answer === undefined && !saysYes(gaveUp)) return `${verb} JSON with nothing at ${pointers.answer}`;
  return replyOf(answer ?? '', at(pointers.confidence), gaveUp);
}

export function replyOf(
  answer: Json,
  confidence: Json | undefined,
  gaveUp: Json | undefined,
): AgentReply | string {
  const reply = { answer: answer === null ? '' : asText(answer), gaveUp: saysYes(gaveUp) };
  if (confidence === undefined || confidence === null) return reply;
  if (typeof confidence === 'number' && confidence >= 0 && confidence <= 1) return { ...reply, confidence };
  return `gave a confidence of ${clipped(JSON.stringify(confidence), 40)}, which is not a number from 0 to 1`;
}

/** A flag may come as text, such as "false", or as the reason for giving up, or as a list of errors. */
function saysYes(flag: Json | undefined): boolean {
  if (typeof flag === 'string') return !/^(false|no|0|null|none|)$/i.test(flag.trim());
  return typeof flag === 'object' && flag !== null ? Object.keys(flag).length > 0 : Boolean(flag);
}
