// The columns of a list of records.

import type { ListedRecord, RecordLink } from '../../../src-shared/api/records.ts';
import { recordNouns } from '../../../src-shared/model/records.ts';
import { latenciesOfHeading, timingLabel } from '../../../src-shared/presentation/latencies.ts';
import { causeInAppWords } from '../../ui/app-words.ts';
import './parts.css';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { RunHeading } from '../../../src-shared/model/runs/history.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { hrefTo, navigate } from '../../state/router.ts';
import { Icon } from '../../ui/icon.tsx';
import { Badge } from '../../ui/notice.tsx';
import type { Column } from '../../ui/table.tsx';
import { DeviceBadge, StandingBadge, targetName } from './badges.tsx';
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

const screenOf = {
  acceptance: 'accept',
  run: 'results',
  campaign: 'campaigns',
  fabric: 'fabric',
  sizes: 'results',
  search: 'results',
} as const;

/** Runs and size sweeps share a screen. */
const placeOf = ({ kind, id }: RecordLink) => ({
  path: [id],
  query: { of: kind === 'sizes' || kind === 'search' ? kind : undefined },
});

export const hrefOfRecord = (record: RecordLink): string => hrefTo(screenOf[record.kind], placeOf(record));

export function showRecord(record: RecordLink): void {
  navigate(screenOf[record.kind], placeOf(record));
}

const whereOf = ({ target, run }: ListedRecord): string =>
  targetName(target, run?.hosts) || listSome(run?.hosts ?? [], 2);

function kindOf({ kind, partOf, isFile }: ListedRecord): string {
  return `${partOf === null ? recordNouns[kind] : 'point'}${isFile ? ' (file)' : ''}`;
}

/** What went wrong comes before what it is. */
function remarkOn({ standing, note, run }: ListedRecord): string | undefined {
  return standing.status !== 'pass' && standing.detail ? standing.detail : note || run?.description;
}

export const recordColumns: Column<ListedRecord>[] = [
  {
    title: 'Name',
    width: 'minmax(180px, 5fr)',
    sortBy: titleOf,
    cell: (record) => (
      <span className="run-name" title={[titleOf(record), remarkOn(record), ...record.tags].filter(Boolean).join('\n')}>
        <a className="truncate" href={hrefOfRecord(record)} tabIndex={-1}>
          {titleOf(record)}
        </a>
        {record.tags.slice(0, 3).map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
        <span className="muted truncate run-description" data-status={record.standing.detail && record.standing.status}>
          <bdi>{remarkOn(record)}</bdi>
        </span>
      </span>
    ),
  },
  {
    title: 'Outcome',
    width: '186px',
    sortBy: ({ standing }) => standing.text,
    cell: ({ standing, run }) => (
      <span className="run-name" title={(run && causeInAppWords(run)) ?? undefined}>
        <span className="row">
          <StandingBadge standing={standing} />
        </span>
        {run && run.warningCount > 0 && (
          <span
            className="row warned"
            role="img"
            aria-label={counted(run.warningCount, 'warning')}
            title={counted(run.warningCount, 'warning')}
          >
            <Icon name="warning" size={13} />
          </span>
        )}
      </span>
    ),
  },
  textColumn('When', timeOf, '162px'),
  { ...textColumn('Kind', kindOf, '104px'), spare: true },
  { ...textColumn('Where', whereOf, 'minmax(116px, 1fr)'), spare: true },
  {
    ...figureColumn<ListedRecord>('Followers', ({ run }) => run?.followerCount || null, String, '84px'),
    spare: true,
  },
  {
    title: 'Device',
    width: '116px',
    sortBy: ({ devices }) => devices.join() || null,
    cell: ({ devices }) => (devices.length > 0 ? <DeviceBadge devices={devices} /> : ABSENT),
  },
  {
    ...figureColumn<ListedRecord>('Throughput', ({ run }) => run?.gbps, formatGbps, 'minmax(126px, 1fr)'),
    cell: ({ run }) => (
      <>
        {run?.partial && <span className="muted">partial </span>}
        {written(run?.gbps, formatGbps)}
      </>
    ),
  },
  {
    ...figureColumn<ListedRecord>(
      'Latency p99',
      ({ run }) => run && latenciesOfHeading(run)[0]?.p99Ns,
      formatNs,
      'minmax(150px, 1fr)',
    ),
    cell({ run }) {
      const first = run && latenciesOfHeading(run)[0];
      return (
        <>
          {first?.p99Ns ? (
            <span className="muted">
              {first.patternId === undefined ? timingLabel(first) : `pattern ${first.patternId}`}{' '}
            </span>
          ) : null}
          {written(first?.p99Ns, formatNs)}
        </>
      );
    },
  },
];
