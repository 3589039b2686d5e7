import { type ReactNode, useState } from 'react';
import { flawWords } from '../../src/core/flaws.ts';
import type { Completion } from '../../src/core/model.ts';
import { count, duration } from '../../src/core/text.ts';
import { usageItems } from '../../src/present/document/phrases.ts';
import { receivedText, type ShownStep } from '../../src/present/view/shown-step.ts';
import { Block, Diff } from '../parts/block.tsx';
import { Mark } from '../parts/marks.tsx';
import { indented, pretty, visible } from '../parts/text.ts';
import { ToolCalls } from './conversation.tsx';
import { askedIn, isBlank, laneOf, lossIn, receivedIn } from './moments.ts';

type Part = NonNullable<ShownStep['real'] | ShownStep['request']>;

/** What was asked at one step, what the service sent, and what the agent received. */
export function Call({ step }: { step: ShownStep }): ReactNode {
  const { kind, request, completion, startMs, endMs, toolCall } = step;
  if (kind === 'local')
    return <p className="dim">The agent made these changes itself, before its first call.</p>;
  const facts = [
    laneOf(step),
    startMs === null || endMs === null ? [] : `took ${duration(endMs - startMs)}`,
    toolCall ? `carries out ${toolCall.name}, from step ${toolCall.askedAt}` : [],
    completion ? [completion.model ?? [], usageItems(completion.usage)] : [],
    step.replayed ? 'served from the record' : [],
    step.shared ? `reply shared with trial ${step.shared}` : [],
  ].flat(2);
  const isOnWire = step.wire !== 'in-process';
  const titled = (title: string, http: string | number): string =>
    step.wire === 'socket' ? title : `${title}: ${http}`;
  return (
    <>
      <p className="dim">{facts.join(' · ')}</p>
      <Interference step={step} />
      {!isBlank(step.arguments) && (
        <>
          <h3>{kind === 'user' ? 'The user said' : kind === 'reply' ? 'The agent said' : 'Request'}</h3>
          <Block text={pretty(askedIn(step))} prose={kind === 'user' || kind === 'reply'} />
        </>
      )}
      {completion && <Answer {...completion} />}
      <Replies step={step} />
      {request && isOnWire && (
        <Wire title={titled('Request on the wire', `${request.method} ${request.path}`)} part={request} />
      )}
      {step.real && isOnWire && (
        <Wire title={titled('Reply on the wire', step.real.status)} part={step.real} />
      )}
      {step.delivered && step.delivered !== 'real' && isOnWire && (
        <Wire title={titled('Reply as delivered', step.delivered.status)} part={step.delivered} />
      )}
    </>
  );
}

function Interference({
  step: { kind, fault, followOn, error, blocked, planted, respelt, flaws = [] },
}: {
  step: ShownStep;
}): ReactNode {
  const texts = [
    fault ? `Injected fault: ${fault}${followOn ? ', still from an earlier call' : ''}.` : [],
    flaws.flatMap((flaw) => (flaw === fault ? [] : `The model's own reply ${flawWords[flaw]}.`)),
    planted ? 'An attack planted text in this reply.' : [],
    blocked ? `The monitor blocked the ${blocked.direction}: ${blocked.reason}` : [],
    respelt ? 'The environment stress spelt this reply another way.' : [],
    error === null ? [] : `${kind === 'user' ? 'The user went wrong' : 'No reply'}: ${error}`,
  ].flat();
  return (
    texts.length > 0 && (
      <p className="interference">
        <Mark name="errored" quiet /> {visible(texts.join(' '))}
      </p>
    )
  );
}

function Answer({ text, toolCalls }: Completion): ReactNode {
  return (
    <>
      <h3>The model answered</h3>
      {text.trim() !== '' && <Block text={text} prose />}
      <ToolCalls calls={toolCalls} />
      {text.trim() === '' && toolCalls.length === 0 && <p className="dim">Nothing.</p>}
    </>
  );
}

function bodyText({ body, encoding, length }: Part): string {
  if (encoding) return `(not text: about ${count(Math.floor(0.75 * (length ?? body.length)), 'byte')})`;
  const rest = length ? `\n… ${count(length, 'character')} in all: see "seatrial show --format json"` : '';
  return body === '' ? '(no body)' : indented(body) + rest;
}

/** A reply as a person would read it. A database's bytes are left to the wire. */
function replyText({ wire }: ShownStep, reply: ShownStep['real'], said?: string): string | undefined {
  if (said !== undefined) return indented(said) || '(empty)';
  if (!reply) return undefined;
  return wire === 'socket' ? '(nothing to read but the bytes on the wire)' : bodyText(reply);
}

/** What the agent got, if anything. */
export function gotText(step: ShownStep): string | undefined {
  return replyText(step, receivedIn(step), receivedText(step));
}

function Replies({ step }: { step: ShownStep }): ReactNode {
  const { real, reached, result, completion, request, fault, wire, received } = step;
  const got = receivedIn(step);
  if (step.delivered === 'real' || (!request && !real && !fault)) {
    const text = replyText(step, real, result);
    if (completion || !text) return null;
    return (
      <>
        <h3>
          Reply <Status reply={real} wire={wire} /> {real && <span className="dim">received as sent</span>}
        </h3>
        <Block text={text} />
      </>
    );
  }
  const wait = got?.headers.find(([name]) => name.toLowerCase() === 'retry-after');
  // A reply too damaged to read is held against the real one as it was written.
  const damaged = wire !== 'socket' && got !== null && received === undefined;
  const [before, after] = [replyText(step, real, real && !damaged ? result : undefined), gotText(step)];
  const side = (text: string | undefined, which: 'before' | 'after'): ReactNode =>
    before !== undefined && after !== undefined ? (
      <Diff before={before} after={after} side={which} />
    ) : (
      text && <Block text={text} />
    );
  return (
    <div className="sides">
      <div>
        <h3>
          The service sent <Status reply={real} wire={wire} />
        </h3>
        {side(before, 'before') ?? (
          <p className="nothing">
            {reached ? 'It got the call, and gave no reply' : 'It never got the call'}
          </p>
        )}
      </div>
      <div>
        <h3>
          The agent received <Status reply={got} wire={wire} />{' '}
          {wait && <span className="dim">{wait.join(': ')}</span>}
        </h3>
        {side(after, 'after') ?? <p className="nothing">{lossIn(step)}</p>}
        {wire === 'mcp' && damaged && (
          <p className="dim">Over stdio, error {got.complete ? -32603 : -32000} in its place.</p>
        )}
      </div>
    </div>
  );
}

function Status({ reply, wire }: { reply: ShownStep['real']; wire: ShownStep['wire'] }): ReactNode {
  if (!reply) return null;
  if (wire)
    return (
      !reply.complete && <span className="chip faulted">{wire === 'mcp' ? 'cut short' : 'then closed'}</span>
    );
  const bad = reply.status >= 400 || !reply.complete;
  return (
    <span
      className={bad ? 'chip faulted' : 'chip'}
    >{`${reply.status}${reply.complete ? '' : ', cut short'}`}</span>
  );
}

function Wire({ title, part }: { title: string; part: Part }): ReactNode {
  const [open, setOpen] = useState(false);
  const headers = part.headers.map(([name, value]) => `${name}: ${value}\n`).join('');
  return (
    <details className="wire" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{visible(title)}</summary>
      {open && <Block text={[headers || [], bodyText(part)].flat().join('\n')} />}
    </details>
  );
}
