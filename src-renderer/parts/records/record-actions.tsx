// What every kind of record's page offers.

import { type ReactNode, useState } from 'react';
import type { ArgsOf } from '../../../src-shared/api/api.ts';
import { innerRunOf } from '../../../src-shared/api/inner-runs.ts';
import { FILE_PREFIX } from '../../../src-shared/api/limits.ts';
import type { ListedRecord } from '../../../src-shared/api/records.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { countedRemovals } from '../../../src-shared/model/runs/history.ts';
import { call, download } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { useHistoryPlace } from '../../state/history-place.ts';
import { useKept } from '../../state/kept.ts';
import { navigate } from '../../state/router.ts';
import { chooseTarget } from '../../state/set-up-store.ts';
import { inAppWords } from '../../ui/app-words.ts';
import { Button } from '../../ui/button.tsx';
import { confirmed } from '../../ui/dialog.tsx';
import { TextArea, TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Menu } from '../../ui/menu.tsx';
import { Notice } from '../../ui/notice.tsx';
import { announce, attempt } from '../../ui/toasts.tsx';
import { showRecord, titleOf } from '../runs/run-columns.tsx';

export function LabelDialog({ record, onClose }: { record: ListedRecord; onClose: () => void }): ReactNode {
  // Only what was typed is saved, so that what another tab has changed meanwhile stays.
  const [typed, setTyped] = useKept<{ name?: string; note?: string; tags?: string }>(`label of ${record.id}`, {});
  const [shownTags] = useState(record.tags);
  async function save(): Promise<void> {
    const wanted = typed.tags?.split(',').flatMap((tag) => tag.trim() || []) ?? shownTags;
    await call('records.label', {
      id: record.id,
      name: typed.name?.trim(),
      note: typed.note,
      addTags: wanted.filter((tag) => !shownTags.includes(tag)),
      removeTags: shownTags.filter((tag) => !wanted.includes(tag) && record.tags.includes(tag)),
    });
    setTyped(undefined);
    onClose();
  }
  return (
    <FormDialog
      title="Name, note and tags"
      action="Save"
      isReady
      onSubmit={save}
      onCancel={() => setTyped(undefined)}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="Leave it empty for the name that it was made with."
        value={typed.name ?? record.name}
        onChange={(name) => setTyped({ ...typed, name })}
      />
      <TextArea
        label="Note"
        rows={3}
        value={typed.note ?? record.note ?? ''}
        onChange={(note) => setTyped({ ...typed, note })}
      />
      <TextField
        label="Tags"
        hint="With commas between them."
        value={typed.tags ?? shownTags.join(', ')}
        onChange={(tags) => setTyped({ ...typed, tags })}
      />
    </FormDialog>
  );
}

export async function deleteRecord(record: ListedRecord): Promise<void> {
  const ask = async (dryRun: boolean) => {
    const report = await call('records.delete', { ids: [record.id], dryRun });
    const [kept] = report.kept;
    if (kept) throw inputError(`Nothing was deleted: ${inAppWords({ code: kept.code, remedy: kept.reason }).remedy}.`);
    return report;
  };
  const planned = await ask(true);
  const stays = planned.removed.some(({ isLinked }) => isLinked)
    ? ' A folder outside the history stays where it is.'
    : '';
  const message = `This removes ${countedRemovals(planned)} for good, with every figure and log.${stays}`;
  if (!(await confirmed({ title: `Delete ${titleOf(record)}?`, message, action: 'Delete' }))) return;
  announce(`Removed ${countedRemovals(await ask(false))}.`);
  navigate('results', { ...useHistoryPlace.getState(), replace: true });
}

export type ExportChoice = { label: string; note: string } & Omit<ArgsOf<'records.export'>, 'id'>;

export const WHOLE_RECORD: ExportChoice = {
  label: 'JSON: the whole record',
  note: 'Totals, device, verdict and every file. It opens here again.',
  format: 'record',
};

const OPEN_METRICS: ExportChoice = { label: 'OpenMetrics', note: 'Its figures, for Prometheus', format: 'openmetrics' };

interface ActionsProps {
  id: string;
  exports: readonly ExportChoice[];
  /** Replaces running it again at once, as it was. */
  onAgain?: (isKept: boolean) => Promise<void>;
  /** The queue has it, and its own controls apply. */
  isQueued?: boolean;
}

export function RecordActions({ id, exports, onAgain, isQueued = false }: ActionsProps): ReactNode {
  const { value, problems } = useQuery('records.list');
  const isListed = value !== undefined || problems.length > 0;
  // A run that came inside a campaign's file is not among them.
  const record = value?.records.find((one) => one.id === id);
  const [isLabelling, setLabelling] = useState(false);
  const kept = record?.isFile === false ? record : undefined;
  const isIdle = kept !== undefined && !isQueued && kept.standing.status !== 'running';
  const isPoint = value?.records.some((one) => one.id === kept?.partOf);
  const begin = async (how: 'records.rerun' | 'records.resume'): Promise<void> => {
    showRecord(await call(how, { id }));
    // The picker beside it then names where it runs. Hosts that were acquired for it cannot be named.
    await call('records.target', { id }).then(chooseTarget, () => {});
  };
  const items = [...exports, OPEN_METRICS].map(({ label, note, ...choice }) => ({
    label,
    note,
    onChoose: () => attempt(() => download('records.export', { id, ...choice })),
  }));
  return (
    <>
      {isIdle && kept.isResumable && (
        <Button
          icon="play"
          title="Go on with what is unfinished or failed"
          onClick={() => attempt(() => begin('records.resume'))}
        >
          Resume
        </Button>
      )}
      {(isIdle || onAgain) && (
        <Button
          icon="refresh"
          disabled={!isListed}
          onClick={() => attempt(() => onAgain?.(kept !== undefined) ?? begin('records.rerun'))}
        >
          Run again
        </Button>
      )}
      <Menu label="Export" icon="download" items={items} />
      {kept && <Button icon="edit" label="Name, note and tags" onClick={() => setLabelling(true)} />}
      {isIdle && !isPoint && <Button icon="trash" label="Delete" onClick={() => attempt(() => deleteRecord(kept))} />}
      {kept && isLabelling && <LabelDialog record={kept} onClose={() => setLabelling(false)} />}
    </>
  );
}

export function RecordNote({ note }: { note: string | undefined }): ReactNode {
  return note && <Notice>{note}</Notice>;
}

/** A page may have been asked for by `last`, or by the start of an id. A file, and a run inside another record, keep the id that they were opened under. */
export const listedId = (asked: string, { id }: { id: string }): string =>
  asked.startsWith(FILE_PREFIX) || innerRunOf(asked) ? asked : id;
