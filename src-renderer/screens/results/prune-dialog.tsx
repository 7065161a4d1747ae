import { type ReactNode, useState } from 'react';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { countedRemovals, type PruneReport } from '../../../src-shared/model/runs/history.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { inAppWords } from '../../ui/app-words.ts';
import { Checkbox, TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { announce } from '../../ui/toasts.tsx';

const USUAL_AGE_MS = 90 * 86_400_000;

function Preview({ report }: { report: PruneReport }): ReactNode {
  const { removed, kept } = report;
  const linkedCount = removed.filter(({ isLinked }) => isLinked).length;
  return (
    <Notice tone={removed.length > 0 ? 'warning' : 'info'}>
      <p>{removed.length > 0 ? `This removes ${countedRemovals(report)} for good.` : 'There is nothing to remove.'}</p>
      {linkedCount > 0 && <p className="muted">{counted(linkedCount, 'folder')} outside the history will stay.</p>}
      {[...groupBy(kept, ({ reason, code }) => inAppWords({ code, remedy: reason }).remedy)].map(([reason, alike]) => (
        <p key={reason} className="muted">
          It keeps {counted(alike.length, 'record')}: {reason}.
        </p>
      ))}
    </Notice>
  );
}

export function PruneDialog({ onClose, onPruned }: { onClose: () => void; onPruned: () => void }): ReactNode {
  const [day, setDay] = useState(() => localTime(new Date(Date.now() - USUAL_AGE_MS).toISOString()).slice(0, 10));
  const [campaigns, setCampaigns] = useState(false);
  const [checks, setChecks] = useState(false);
  // With a time, a date is read as local. An unfinished one matches nothing.
  const request = { untilMs: Date.parse(`${day}T00:00`) || 0, campaigns, checks };
  const { value: report, problems } = useQuery('runs.prune', { ...request, dryRun: true });
  async function remove(): Promise<void> {
    const done = await call('runs.prune', { ...request, dryRun: false }).finally(onPruned);
    announce(`Removed ${countedRemovals(done)}.`);
    onClose();
  }
  return (
    <FormDialog
      title="Prune the history"
      action="Remove"
      destroys
      isReady={!!report?.removed[0]}
      onSubmit={remove}
      onClose={onClose}
    >
      <TextField
        label="Remove runs that started before"
        type="date"
        hint="This covers the whole history. The list's filters do not apply."
        value={day}
        onChange={setDay}
      />
      <Checkbox label="Also campaigns, all of whose runs are that old" checked={campaigns} onChange={setCampaigns} />
      <Checkbox label="Also fabric checks" checked={checks} onChange={setChecks} />
      {report && <Preview report={report} />}
      <ProblemList problems={problems} />
    </FormDialog>
  );
}
