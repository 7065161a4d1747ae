import { type CSSProperties, type ReactNode, useMemo, useState } from 'react';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import { type HostEntry, hostFieldNames } from '../../../src-shared/model/hosts/host-list.ts';
import { call } from '../../platform/api.ts';
import { useKept } from '../../state/kept.ts';
import { Button } from '../../ui/button.tsx';
import { confirmed } from '../../ui/dialog.tsx';
import { Checkbox, Segmented, TextField } from '../../ui/fields.tsx';
import { Toolbar } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { discard, useEntries } from './entries.ts';
import { moveInColumn, SettingCell } from './setting-cell.tsx';
import { type Setting, type SettingGroup, settingGroups, textOf, titleOf, trackOf } from './settings.ts';
import { SettingsDialog } from './settings-dialog.tsx';
import { changeTicks, useTicks } from './ticks.ts';

interface Row {
  host: HostEntry;
  index: number;
}

const MOST_NAME_PX = 440;

const groupOptions = [
  { value: 'ssh', label: 'SSH' },
  { value: 'fabric', label: 'Fabric' },
  { value: 'all', label: 'Both' },
] as const;

function RefusedEntries({ list }: { list: string }): ReactNode {
  const refused = useEntries(({ entries }) => entries).filter((entry) => entry.list === list && entry.error);
  if (refused.length === 0) return null;
  return (
    <div className="refused">
      {refused.map((entry) => (
        <Notice
          key={`${entry.host} ${entry.setting}`}
          tone="bad"
          actions={
            <Button variant="quiet" onClick={() => discard((one) => one === entry)}>
              Discard
            </Button>
          }
        >
          <strong>
            {titleOf(entry.setting)} of {entry.host} is not saved.
          </strong>{' '}
          {entry.error}
        </Notice>
      ))}
    </div>
  );
}

function rowsMatching(hosts: readonly HostEntry[], filter: string): Row[] {
  const word = filter.trim().toLowerCase();
  const rows = hosts.map((host, index) => ({ host, index }));
  return word ? rows.filter(({ host }) => Object.values(host).join('\n').toLowerCase().includes(word)) : rows;
}

export function SettingsTab({ list, hosts }: { list: string; hosts: readonly HostEntry[] }): ReactNode {
  const [filter, setFilter] = useKept(`filter of ${list}`, '');
  const [group, setGroup] = useKept<SettingGroup | 'all'>('host columns', 'all');
  const ticked = new Set(useTicks(list));
  const setTicked = (hosts: string[]): void => changeTicks(list, () => hosts);
  const [isEditing, setEditing] = useState(false);
  const rows = useMemo(() => rowsMatching(hosts, filter), [hosts, filter]);
  const shown = rows.map(({ host }) => host);
  // Nothing is done to a host that the filter hides.
  const chosen = shown.filter(({ name }) => ticked.has(name));
  // A ticked host may be hidden, or renamed in another tab. That must not turn an edit of it into one of all.
  const edited = ticked.size > 0 ? chosen : shown;
  const unseenCount = ticked.size - chosen.length;
  const names = chosen.map(({ name }) => name);

  const namePx = Math.min(
    MOST_NAME_PX,
    hosts.reduce((px, { name }) => Math.max(px, name.length * 8 + 20), 150),
  );
  const tick = (name: string, on: boolean): void =>
    setTicked(on ? [...ticked, name] : [...ticked].filter((one) => one !== name));
  const column = (setting: Setting, width: string): Column<Row> => ({
    title: titleOf(setting),
    width,
    cell: ({ host }) => <SettingCell list={list} host={host.name} setting={setting} saved={textOf(host, setting)} />,
  });
  const columns: Column<Row>[] = [
    {
      title: 'No.',
      width: '72px',
      cell: ({ host: { name }, index }) => (
        <label className="checkbox muted">
          <input
            type="checkbox"
            aria-label={`Select ${name}`}
            checked={ticked.has(name)}
            onChange={({ target }) => tick(name, target.checked)}
            onKeyDown={moveInColumn}
          />
          {index + 1}
        </label>
      ),
    },
    column('name', `minmax(${namePx}px, ${namePx}fr)`),
    ...(group === 'all' ? hostFieldNames : settingGroups[group].fields).map((field) => column(field, trackOf(field))),
  ];

  async function drop(): Promise<void> {
    const message = 'Nothing is changed on the hosts themselves. It can be undone until VerbsLab is closed.';
    if (
      !(await confirmed({
        title: `Take ${counted(names.length, 'host')} out of ${list}?`,
        message,
        action: 'Take out',
      }))
    )
      return;
    await call('hosts.drop', { name: list, hosts: names });
    discard((entry) => entry.list === list && names.includes(entry.host));
    setTicked([]);
  }

  return (
    <div className="host-settings" style={{ '--name-width': `${namePx}px` } as CSSProperties}>
      <Toolbar label="Hosts in the table">
        <Checkbox
          label="Select all"
          checked={chosen.length > 0 && chosen.length === shown.length}
          onChange={(on) => setTicked(on ? shown.map(({ name }) => name) : [])}
        />
        <TextField label="Filter" hideLabel type="search" placeholder="Filter" value={filter} onChange={setFilter} />
        <Button icon="edit" disabled={edited.length === 0} onClick={() => setEditing(true)}>
          {edited.length === hosts.length ? 'Edit all…' : `Edit ${formatCount(edited.length)}…`}
        </Button>
        <Button
          icon="up"
          disabled={names.length === 0}
          onClick={() => attempt(() => call('hosts.moveToTop', { name: list, hosts: names }))}
        >
          Move to top
        </Button>
        <Button icon="close" disabled={names.length === 0} onClick={() => attempt(drop)}>
          Take out
        </Button>
        <span className="grow" />
        <Segmented label="Columns" options={groupOptions} value={group} onChange={setGroup} />
      </Toolbar>
      <Table
        label="Hosts"
        rows={rows}
        columns={columns}
        rowKey={({ index }) => index}
        isSelected={({ host }) => ticked.has(host.name)}
        empty={<EmptyState icon="search" title="No host matches" />}
      />
      <RefusedEntries list={list} />
      <footer className="row muted">
        <span className="grow">
          An entry is saved when you leave it. What is empty comes from ssh_config, or is chosen for you.
        </span>
        {unseenCount > 0 && (
          <Button onClick={() => setTicked(names)}>Untick {counted(unseenCount, 'host')} not shown</Button>
        )}
      </footer>
      {isEditing && <SettingsDialog list={list} hosts={edited} onClose={() => setEditing(false)} />}
    </div>
  );
}
