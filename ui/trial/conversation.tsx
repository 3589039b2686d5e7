import { memo, type ReactNode } from 'react';
import { asText } from '../../src/core/json.ts';
import type { ToolCall } from '../../src/core/model.ts';
import type { StepMessage } from '../../src/present/view/conversation.ts';
import { Block } from '../parts/block.tsx';
import { useFirst } from '../parts/more.tsx';

const speakers = { system: 'System', user: 'User', assistant: 'Agent', tool: 'Tool' };
const innerSpeakers = { ...speakers, user: 'Prompt', assistant: 'Model' };

/** What had been said by a step, the latest first, so that it stays in sight while one scrubs. */
export function Conversation({ said, at }: { said: readonly StepMessage[]; at: number }): ReactNode {
  const [latest, more] = useFirst([...said.entries()].filter(([, { step }]) => step <= at).reverse(), 12);
  if (latest.length === 0) return null;
  return (
    <>
      <ol className="conversation">
        {latest.map(([number, message]) => (
          <Message key={number} message={message} now={message.step === at} />
        ))}
      </ol>
      {more}
    </>
  );
}

const Message = memo(function Message({ message, now }: { message: StepMessage; now: boolean }) {
  const { role, content, toolCalls = [], step, afresh, inner } = message;
  return (
    <li className={[role, inner ? 'inner' : [], now ? 'now' : []].flat().join(' ')}>
      <small title="Step">{step}</small>
      <span>{(inner ? innerSpeakers : speakers)[role]}</span>
      <div>
        {content !== '' && <Block text={content} prose={role !== 'tool'} />}
        <ToolCalls calls={toolCalls} />
        {afresh && <small>From here the prompt does not carry on from the one before.</small>}
      </div>
    </li>
  );
});

export function ToolCalls({ calls }: { calls: readonly ToolCall[] }): ReactNode {
  return (
    calls.length > 0 && (
      <Block text={calls.map((call) => `${call.name}(${asText(call.arguments)})`).join('\n')} />
    )
  );
}
