// What a run was made with, and what its followers printed.
import { type ReactNode, useMemo, useState } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { byName } from '../../../../src-shared/common/many-hosts.ts';
import { formatBytes, formatGbps, formatNs } from '../../../../src-shared/common/units.ts';
import type { Inventory } from '../../../../src-shared/model/hosts/inventory.ts';
import type { FollowerRecord } from '../../../../src-shared/model/runs/record.ts';
import { deviceLabel } from '../../../../src-shared/presentation/run-labels.ts';
import { figureColumn, hostColumn, textColumn } from '../../../parts/runs/columns.ts';
import { titleOf } from '../../../parts/runs/run-columns.tsx';
import { LogText } from '../../../parts/runs/troubles.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { editExperiment } from '../../../state/edit-experiment.ts';
import { Button } from '../../../ui/button.tsx';
import { Checkbox, Select } from '../../../ui/fields.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../../ui/states.tsx';
import { type Column, Table } from '../../../ui/table.tsx';
import { attempt } from '../../../ui/toasts.tsx';

// Laying out more would hold up the page.
const MOST_CONFIG_LENGTH = 40_000;

export function ConfigTab({ run: { id, record } }: { run: OpenedRun }): ReactNode {
  const [showsDefaults, setShowsDefaults] = useState(false);
  const commented = useQuery('runs.config', { id, commented: true });
  const stored = useQuery('runs.config', { id });
  const query = showsDefaults ? stored : commented;
  const text = query.value;
  const choice = commented.value && stored.value && commented.value !== stored.value && (
    <Checkbox label="With defaults, in place of comments" checked={showsDefaults} onChange={setShowsDefaults} />
  );
  const edit = (
    <Button
      variant="quiet"
      icon="edit"
      disabled={!text}
      onClick={() => attempt(() => editExperiment({ name: titleOf(record), text: text ?? '' }))}
    >
      Open in the editor
    </Button>
  );
  return (
    <div className="tab-body">
      <Panel title="The config as it ran" detail={choice} actions={edit} className="grow" flush>
        <Loaded query={query}>
          {(config) => (
            <pre className="log" tabIndex={0}>
              {config.slice(0, MOST_CONFIG_LENGTH) || <span className="muted">This report holds no config.</span>}
              {config.length > MOST_CONFIG_LENGTH && <span className="muted">{'\n… The editor shows the rest.'}</span>}
            </pre>
          )}
        </Loaded>
      </Panel>
    </div>
  );
}

type HostRow = FollowerRecord & { inventory?: Inventory | null };

const adapterOf = ({ inventory, choice }: HostRow) => inventory?.adapters.find(({ name }) => name === choice?.device);

const hostColumns: Column<HostRow>[] = [
  hostColumn('Follower', ({ alias }) => alias),
  hostColumn('Host', ({ host }) => host, 'minmax(90px, 1.2fr)'),
  textColumn('Device', ({ choice }) => choice && deviceLabel(choice.device), 'minmax(124px, 1fr)'),
  textColumn('Address', ({ choice, address }) => choice?.address ?? address, 'minmax(110px, 1.3fr)'),
  textColumn('Firmware', (row) => adapterOf(row)?.firmware, 'minmax(104px, 1fr)'),
  textColumn(
    'System',
    ({ inventory }) => [inventory?.os, inventory?.kernel].filter(Boolean).join(', '),
    'minmax(280px, 3fr)',
  ),
  figureColumn('Cores', ({ inventory }) => inventory?.cores?.length, String, '64px'),
  figureColumn(
    'MTU',
    ({ choice }) => choice?.mtuBytes,
    (bytes) => `${bytes} B`,
    '72px',
  ),
  figureColumn('Ceiling', ({ choice }) => choice?.ceilingGbps, formatGbps, '86px'),
  figureColumn('Buffers', ({ setUp }) => setUp?.bufferBytes, formatBytes, '82px'),
  figureColumn('Late start', ({ lateStartNs }) => lateStartNs, formatNs, '88px'),
];

export function HostsTab({ run: { record } }: { run: OpenedRun }): ReactNode {
  const rows = useMemo(() => {
    const inventories = new Map(record.hosts.map(({ name, inventory }) => [name, inventory]));
    return record.followers.map((follower) => ({ ...follower, inventory: inventories.get(follower.host) }));
  }, [record]);
  return (
    <div className="tab-body">
      <Panel title="Hosts and devices" detail="as they were at the time" className="grow" flush>
        <Table
          label="Hosts"
          rows={rows}
          columns={hostColumns}
          rowKey={({ id }) => id}
          empty={<EmptyState icon="hosts" title="No follower joined this run" />}
        />
      </Panel>
    </div>
  );
}

function Log({ id, names }: { id: string; names: readonly string[] }): ReactNode {
  const [name, setName] = useState(names[0] ?? '');
  const query = useQuery('runs.log', { id, name });
  const options = names.map((value) => ({ value, label: value }));
  return (
    <Panel
      title="Log"
      detail={<Select label="Log of" hideLabel value={name} options={options} onChange={setName} />}
      className="grow"
      flush
    >
      <Loaded query={query}>{(log) => <LogText log={log} />}</Loaded>
    </Panel>
  );
}

export function LogsTab({ run: { id } }: { run: OpenedRun }): ReactNode {
  return (
    <div className="tab-body">
      <Loaded query={useQuery('runs.logNames', { id })}>
        {(names) =>
          names.length > 0 ? (
            <Log id={id} names={names.toSorted(byName)} />
          ) : (
            <EmptyState icon="list" title="No logs">
              What a follower prints is kept here. This run has none.
            </EmptyState>
          )
        }
      </Loaded>
    </div>
  );
}
