import { type ReactNode, useEffect, useRef } from 'react';
import type { ActionRequest } from '../../src/commands/viewer/actions.ts';
import type { StepChange } from '../../src/core/change.ts';
import { explainCommand, recheckCommand, trialCommand } from '../../src/present/data/commands.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import type { TrialView } from '../../src/present/view/trial.ts';
import { Choice } from '../parts/choice.tsx';
import { Copyable, CopyButton } from '../parts/copy.tsx';
import { useRemembered } from '../remembered.ts';
import { source } from '../source/index.ts';
import { draftsFor } from './drafts.ts';
import { Result } from './result.tsx';
import { Running } from './running.tsx';

export type Wish = Exclude<ActionRequest, { action: 'check' }> | { action: 'check'; change: StepChange };

const wording: Record<Wish['action'] | 'replayAll', { title: string; about: string; go: string }> = {
  explain: {
    title: 'Explain this failure',
    about:
      'Finds the fewest faults and rewordings that bring it back, or else the step at which it was lost.',
    go: 'Start',
  },
  promote: {
    title: 'Promote to a regression task',
    about: 'Writes this trial beside the spec, as a small task that every later run includes.',
    go: 'Write the task',
  },
  replayAll: {
    title: 'Replay this trial',
    about: "Runs today's agent against the record, to see whether it still does the same.",
    go: 'Start',
  },
  replay: {
    title: 'Replay from this step',
    about: "Serves the earlier steps from the record, and goes on live with today's agent.",
    go: 'Start',
  },
  check: {
    title: 'Draft a check',
    about: 'Edit it, see which trials it would catch, and then copy it into the spec.',
    go: 'Try it on every trial',
  },
};

interface Props {
  entry: RunEntry;
  view: TrialView;
  wish: Wish;
  onClose: () => void;
}

export function ActionDialog({ entry, view: { trial, explanation }, wish, onClose }: Props): ReactNode {
  const { id } = trial;
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const drafts = wish.action === 'check' ? draftsFor(wish.change) : [];
  const [yaml = drafts[0]?.yaml ?? '', setYaml] = useRemembered<string>(
    `draft ${drafts.map((draft) => draft.yaml)}`,
  );
  const request: ActionRequest = wish.action === 'check' ? { action: 'check', yaml } : wish;
  const { title, about, go } =
    wording[wish.action === 'replay' && wish.from === undefined ? 'replayAll' : wish.action];
  const stored = wish.action === 'explain' ? (explanation ?? undefined) : undefined;
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-labelledby="action-title" onClose={onClose}>
      <header>
        <h2 id="action-title">{title}</h2>
        <button type="button" onClick={close}>
          Close
        </button>
      </header>
      <p className="dim">
        {wish.action === 'explain' && !entry.runnable
          ? 'An imported trial cannot run again, so this only holds it against one that passed.'
          : about}
      </p>
      {drafts.length > 0 && (
        <div className="drafts">
          {drafts.length > 1 && (
            <Choice
              label="Start from"
              options={drafts.map((draft) => draft.yaml)}
              value={yaml}
              text={(option) => drafts.find((draft) => draft.yaml === option)?.title ?? ''}
              onChange={setYaml}
            />
          )}
          <CopyButton text={yaml} />
        </div>
      )}
      {drafts.length > 0 && (
        <textarea
          aria-label="The check, in YAML"
          rows={6}
          spellCheck={false}
          value={yaml}
          onChange={({ target }) => setYaml(target.value)}
        />
      )}
      {source.actions ? (
        <Running
          actions={source.actions}
          run={entry.key}
          id={id}
          request={request}
          label={go}
          stored={stored}
          onLeave={close}
        />
      ) : (
        <>
          {stored && <Result run={entry.key} result={stored} onLeave={close} />}
          <p>
            This file cannot run anything. On a machine that has the run,{' '}
            {drafts.length > 0 ? 'save this as check.yaml and type' : 'type'}:
          </p>
          <Copyable text={commandFor(request, entry, id)} />
        </>
      )}
    </dialog>
  );
}

function commandFor(request: ActionRequest, { location, flags }: RunEntry, id: string): string {
  if (request.action === 'check') return recheckCommand(location, 'check.yaml');
  if (request.action === 'replay')
    return `${trialCommand('replay', location, id)}${request.from === undefined ? '' : ` --from ${request.from}`}`;
  return request.action === 'explain'
    ? explainCommand(location, id, flags)
    : trialCommand('promote', location, id);
}
