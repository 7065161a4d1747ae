import './form.css';
import { type ReactNode, type SyntheticEvent, use, useState } from 'react';
import type { FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import { Button } from '../../ui/button.tsx';
import { Notice, ProblemNotice } from '../../ui/notice.tsx';
import { Loading } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { fieldAt, type SchemaField } from '../experiment/schema.ts';
import { Edited, useDraft } from './values.ts';

/** The frame of a form. It explains the field that is pointed at, and waits while the text cannot be read. */
export function FormPanel({ unreadable, children }: { unreadable: ReactNode; children: ReactNode }): ReactNode {
  const { kind } = use(Edited);
  const isRead = useDraft((state) => state.analysis !== null);
  const isLocked = useDraft((state) => state.analysis?.values === null);
  const [explained, setExplained] = useState<SchemaField>();

  function explain({ target }: SyntheticEvent): void {
    const { path, help } = (target as Element).closest<HTMLElement>('[data-path]')?.dataset ?? {};
    const field = path && fieldAt(JSON.parse(path) as FieldPath, kind.fields);
    if (field) setExplained(help ? { ...field, help } : field);
  }

  if (!children) {
    return (
      <section className="panel" aria-label="Form">
        {isRead ? unreadable : <Loading />}
      </section>
    );
  }
  return (
    <section className="panel config-form" aria-label="Form" onFocus={explain} onPointerOver={explain}>
      <fieldset disabled={isLocked}>{children}</fieldset>
      <div className="form-help">
        {isLocked && <Notice tone="warning">The form waits until the text can be read.</Notice>}
        {!isLocked &&
          (explained ? (
            <p>
              <code>{explained.name}</code> {explained.help}
            </p>
          ) : (
            <p>Point at a field to see what it does.</p>
          ))}
      </div>
    </section>
  );
}

/** Why this draft would not survive a restart, and what another tab has left unsaved. */
export function DraftNotices(): ReactNode {
  const { store } = use(Edited);
  const [problem] = useDraft((state) => state.draftProblems);
  const [other, ...more] = useDraft((state) => state.others);
  const actions = (
    <>
      <Button title="This tab's draft is kept in its place" onClick={() => store.takeOver(more.length)}>
        Open here
      </Button>
      <Button variant="quiet" onClick={() => attempt(() => store.forget(more.length))}>
        Discard them
      </Button>
    </>
  );
  // The oldest, so that opening one after another goes through them all.
  const offered = more.at(-1) ?? other;
  return (
    <div className="draft-notices stack">
      {problem && problem.kind !== 'lost' && (
        <ProblemNotice
          tone="warning"
          problem={{ ...problem, message: `This draft will not survive a restart. ${problem.message}` }}
        />
      )}
      {offered && (
        <Notice actions={actions}>
          Unsaved changes to "{offered.name || 'Untitled'}" were made in another tab.
          {more.length > 0 && ` There are ${more.length + 1} such drafts.`}
        </Notice>
      )}
    </div>
  );
}
