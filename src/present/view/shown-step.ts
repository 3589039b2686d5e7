import {
  passedIntact,
  type ReadStep,
  type RecordedBody,
  type RecordedReply,
  type RecordedRequest,
} from '../../core/step.ts';

/** `length` is that of the whole body, where only its start is here. */
type Shown<Part extends RecordedBody> = Part & { length?: number };

/** A step without its prompt, which is in the conversation, and with long bodies cut. */
export interface ShownStep extends Omit<ReadStep, 'protocol' | 'prompt' | 'request' | 'real' | 'delivered'> {
  request: Shown<RecordedRequest> | null;
  real: Shown<RecordedReply> | null;
  /** `real` stands for a reply that passed through unchanged. */
  delivered: Shown<RecordedReply> | null | 'real';
  /** Absent for plain HTTP. A record does not tell whether an MCP client spoke HTTP or stdio. */
  wire?: 'mcp' | 'socket' | 'in-process';
}

/** In characters. A model's request gets less, since the conversation has what it said. */
const [LONGEST_BODY, LONGEST_PROMPT] = [32_000, 4000];

export function shownStep(whole: ReadStep): ShownStep {
  const { protocol, prompt, request, real, delivered, ...step } = whole;
  const reply = (part: RecordedReply | null): Shown<RecordedReply> | null =>
    part && cut({ ...part, chunks: undefined }, LONGEST_BODY);
  return {
    ...step,
    request: request && cut(request, prompt ? LONGEST_PROMPT : LONGEST_BODY),
    real: reply(real),
    delivered: passedIntact(whole) ? 'real' : reply(delivered),
    wire: protocol && (protocol === 'postgres' || protocol === 'redis' ? 'socket' : protocol),
  };
}

/** What the agent got, in words; undefined where there is only a body, or nothing. */
export function receivedText({ request, delivered, result, received }: ShownStep): string | undefined {
  return delivered === 'real' || (!request && !delivered) ? result : received;
}

function cut<Part extends RecordedBody>(part: Part, most: number): Shown<Part> {
  const { length } = part.body;
  return length > most ? { ...part, body: part.body.slice(0, most), length } : part;
}
