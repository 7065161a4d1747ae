import { type ReactNode, useState } from 'react';
import type { HostsSource } from '../../../src-shared/api/hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { formatsWithGroups, hostListFormats } from '../../../src-shared/model/hosts/host-list.ts';
import { type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { call, pickFile } from '../../platform/api.ts';
import { keptStore, useKept } from '../../state/kept.ts';
import { navigate } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, Select, TextArea, TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { ProblemList } from '../../ui/notice.tsx';
import { announce } from '../../ui/toasts.tsx';
import { formatNames, ImportPreview, useReading } from './import-preview.tsx';

const EXAMPLE = 'ops@gpu[01-16]\nstorage-[a-d].lab:2222\n10.0.0.7 device=mlx5_1';
const DETECT = 'detect';

const formatOptions = [
  { value: DETECT, label: 'Detect the format' } as const,
  // A workbook is text by the time that it is in the dialog.
  ...hostListFormats
    .filter((format) => format !== 'xlsx')
    .map((format) => ({ value: format, label: `Read as ${formatNames[format]}` })),
];

/** Outlives the dialog, so that a stray Escape or a reload loses nothing. */
const useSource = keptStore<HostsSource>('host-import', { text: '' });

interface ImportProps {
  /** The list to add to. Without it, a list is made. */
  into?: string;
  suggestedName: string;
  onClose: () => void;
}

export function ImportDialog({ into, suggestedName, onClose }: ImportProps): ReactNode {
  const source = useSource();
  const [name, setName] = useKept('name of the new list', '');
  const [fileProblems, setFileProblems] = useState<readonly Problem[]>([]);
  const [groupsOnly, setGroupsOnly] = useState(false);
  const reading = useReading(source, into, groupsOnly);
  const hostCount = reading.preview?.hostCount ?? 0;

  async function openFile(): Promise<void> {
    setFileProblems([]);
    const file = await pickFile({ title: 'Import hosts', extensions: [] });
    if (file) useSource.setState({ text: await call('hosts.readFile', file) }, true);
  }

  async function save(): Promise<void> {
    const list = into ?? (name.trim() || suggestedName);
    await call(into === undefined ? 'hosts.create' : groupsOnly ? 'hosts.setGroups' : 'hosts.add', {
      name: list,
      source,
    });
    useSource.setState({ text: '' }, true);
    setName(undefined);
    announce(`Saved ${list}.`);
    navigate('hosts', { path: [list], replace: true });
  }

  const hosts = hostCount > 0 ? counted(hostCount, 'host') : 'hosts';
  return (
    <FormDialog
      wide
      title={into === undefined ? 'New host list' : `Add hosts to ${into}`}
      action={`${into === undefined ? 'Save' : groupsOnly ? 'Give groups to' : 'Add'} ${hosts}`}
      isReady={hostCount > 0}
      onSubmit={save}
      onClose={onClose}
    >
      <div className="import">
        <div className="stack">
          <TextArea
            label="Paste or type hosts"
            placeholder={EXAMPLE}
            wrap="off"
            value={source.text}
            onChange={(text) => useSource.setState({ text })}
          />
          <div className="row">
            <Button
              icon="open"
              onClick={() => void openFile().catch((error: unknown) => setFileProblems(problemsOf(error)))}
            >
              Open a file…
            </Button>
            <Select
              label="Format"
              hideLabel
              options={formatOptions}
              value={source.format ?? DETECT}
              onChange={(format) => useSource.setState({ format: format === DETECT ? undefined : format })}
            />
          </div>
          {(formatsWithGroups.some((format) => format === reading.preview?.format) || source.group !== undefined) && (
            <TextField
              label="Only this group"
              placeholder="all"
              value={source.group ?? ''}
              onChange={(group) => useSource.setState({ group: group.trim() || undefined })}
            />
          )}
          {into === undefined ? (
            <TextField label="Name of the list" placeholder={suggestedName} value={name} onChange={setName} />
          ) : (
            <Checkbox
              label="Add no host, and take only racks or leaves"
              checked={groupsOnly}
              onChange={setGroupsOnly}
            />
          )}
        </div>
        <ImportPreview {...reading} />
      </div>
      <ProblemList problems={fileProblems} />
    </FormDialog>
  );
}
