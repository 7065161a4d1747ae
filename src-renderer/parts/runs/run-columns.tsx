// The columns of a list of runs.
import './parts.css';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { RunHeading } from '../../../src-shared/model/runs/history.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { measureLabels } from '../../../src-shared/presentation/run-labels.ts';
import { hrefTo, navigate } from '../../state/router.ts';
import { Icon } from '../../ui/icon.tsx';
import { Badge } from '../../ui/notice.tsx';
import type { Column } from '../../ui/table.tsx';
import { DeviceBadge, OutcomeBadge, targetName } from './badges.tsx';
import { ABSENT, figureColumn, textColumn, written } from './columns.ts';

export const titleOf = ({ name, id }: Pick<RunHeading, 'name' | 'id'>): string => name || id;

/** A bare report says only when it ended. */
export function timeOf({ startedAt, endedAt }: Pick<RunHeading, 'startedAt' | 'endedAt'>): string {
  const iso = startedAt ?? endedAt;
  return iso ? localTime(iso) : '';
}

export function showRun({ id }: { id: string }): void {
  navigate('results', { path: [id] });
}

const whereOf = ({ target, hosts }: RunHeading): string => targetName(target) || listSome(hosts, 2);

export const runColumns: Column<RunHeading>[] = [
  {
    title: 'Experiment',
    width: 'minmax(180px, 5fr)',
    sortBy: titleOf,
    cell: (run) => (
      <span className="run-name" title={[titleOf(run), run.description, ...run.tags].filter(Boolean).join('\n')}>
        <a className="truncate" href={hrefTo('results', { path: [run.id] })} tabIndex={-1}>
          {titleOf(run)}
        </a>
        {run.thresholds === 'missed' && <Badge tone="bad">missed a threshold</Badge>}
        {run.tags.slice(0, 3).map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
        <span className="muted truncate run-description">{run.description}</span>
      </span>
    ),
  },
  {
    title: 'Outcome',
    width: '124px',
    sortBy: ({ outcome }) => outcome,
    cell: ({ outcome, cause, warningCount }) => (
      <span className="run-name" title={cause ?? undefined}>
        <span className="row">
          <OutcomeBadge outcome={outcome} />
        </span>
        {warningCount > 0 && (
          <span
            className="row warned"
            role="img"
            aria-label={counted(warningCount, 'warning')}
            title={counted(warningCount, 'warning')}
          >
            <Icon name="warning" size={13} />
          </span>
        )}
      </span>
    ),
  },
  textColumn('When', timeOf, '162px'),
  { ...textColumn('Where', whereOf, 'minmax(116px, 1fr)'), spare: true },
  {
    ...figureColumn<RunHeading>('Followers', ({ followerCount }) => followerCount || null, String, '84px'),
    spare: true,
  },
  {
    title: 'Device',
    width: '116px',
    sortBy: ({ devices }) => devices.join() || null,
    cell: ({ devices }) => (devices.length > 0 ? <DeviceBadge devices={devices} /> : ABSENT),
  },
  {
    ...figureColumn<RunHeading>('Throughput', ({ gbps }) => gbps, formatGbps, 'minmax(126px, 1fr)'),
    cell: ({ gbps, partial }) => (
      <>
        {partial && <span className="muted">partial </span>}
        {written(gbps, formatGbps)}
      </>
    ),
  },
  {
    ...figureColumn<RunHeading>('Latency p99', ({ latencies }) => latencies[0]?.p99Ns, formatNs, 'minmax(150px, 1fr)'),
    cell: ({ latencies: [first] }) => (
      <>
        {first?.p99Ns ? <span className="muted">{measureLabels[first.measure].short} </span> : null}
        {written(first?.p99Ns, formatNs)}
      </>
    ),
  },
];
