// Each host while the agents are deployed, and each follower from then on.
import type { ReactNode } from 'react';
import type { LiveFollower, LiveRun } from '../../../src-shared/api/runs.ts';
import { counted, formatBytes, formatCount, formatGbps } from '../../../src-shared/common/units.ts';
import type { SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { HostProgress } from '../../../src-shared/model/runs/state.ts';
import { ABSENT, hostColumn } from '../../parts/runs/columns.ts';
import { Panel } from '../../ui/layout.tsx';
import { Badge, type Tone } from '../../ui/notice.tsx';
import { type Column, Table } from '../../ui/table.tsx';

const stepTones: Partial<Record<HostProgress['step'], Tone>> = {
  waiting: 'neutral',
  stopped: 'neutral',
  ready: 'good',
  failed: 'bad',
};

const hostColumns: Column<HostProgress>[] = [
  hostColumn('Host', ({ host }) => host),
  {
    title: 'Step',
    width: '104px',
    sortBy: ({ step }) => step,
    cell: ({ step }) => <Badge tone={stepTones[step] ?? 'info'}>{step}</Badge>,
  },
  {
    title: 'Detail',
    width: 'minmax(100px, 4fr)',
    cell: ({ host, detail, sentBytes = 0, totalBytes }) =>
      totalBytes ? (
        <span className="row">
          <progress aria-label={`Upload to ${host}`} value={sentBytes} max={totalBytes} />
          {formatBytes(sentBytes)} of {formatBytes(totalBytes)} <span className="muted">{detail}</span>
        </span>
      ) : (
        detail
      ),
  },
];

export function HostsPanel({ hosts }: { hosts: readonly HostProgress[] }): ReactNode {
  const ready = hosts.filter(({ step }) => step === 'ready').length;
  return (
    <Panel title="Hosts" detail={`${formatCount(ready)} of ${formatCount(hosts.length)} ready`} className="grow" flush>
      <Table label="Hosts" rows={hosts} columns={hostColumns} rowKey={({ host }) => host} />
    </Panel>
  );
}

const states: Record<LiveFollower['state'], string> = {
  joined: 'joined',
  inspected: 'inspected',
  ready: 'connected',
  reported: 'reported',
};

export function FollowersPanel({ run, last }: { run: LiveRun; last: SeriesPoint | undefined }): ReactNode {
  const rates = run.outcome === 'running' ? last?.gbpsByFollower : undefined;
  const most = Math.max(0, ...Object.values(rates ?? {}));
  const [cause] = run.problems;
  const stateColumn: Column<LiveFollower> = {
    title: 'State',
    numeric: true,
    width: '104px',
    sortBy: ({ state }) => state,
    cell: ({ id, state }) => {
      if (id === cause?.followerId) return <Badge tone="bad">failed</Badge>;
      return (
        <span className="muted">{run.outcome === 'running' || state === 'reported' ? states[state] : 'no report'}</span>
      );
    },
  };
  const rateColumn: Column<LiveFollower> = {
    title: 'Initiates',
    numeric: true,
    width: '104px',
    sortBy: ({ id }) => rates?.[id] ?? null,
    cell: ({ id }) => {
      const gbps = rates?.[id];
      if (gbps === undefined) return ABSENT;
      return (
        <span className="rate-bar" style={{ backgroundSize: `${most && (100 * gbps) / most}% 3px` }}>
          {formatGbps(gbps)}
        </span>
      );
    },
  };
  return (
    <Panel
      title="Followers"
      detail={`${formatCount(run.followers.length)} on ${counted(new Set(run.followers.map(({ host }) => host)).size, 'host')}`}
      className="members"
      flush
    >
      <Table
        label="Followers"
        rows={run.followers}
        columns={[
          hostColumn<LiveFollower>('Follower', ({ alias }) => alias, 'minmax(120px, 1fr)'),
          rates ? rateColumn : stateColumn,
        ]}
        rowKey={({ id }) => id}
      />
    </Panel>
  );
}
