import type { ReactNode } from 'react';
import { formatCount, formatSpan } from '../../../src-shared/common/units.ts';
import type { CampaignHeading, CampaignState, ParameterValue } from '../../../src-shared/model/campaigns/record.ts';
import type { TrialResults } from '../../../src-shared/model/campaigns/results.ts';
import { ABSENT } from '../../parts/runs/columns.ts';
import { hrefTo } from '../../state/router.ts';
import type { IconName } from '../../ui/icon.tsx';
import { Badge, type Tone } from '../../ui/notice.tsx';
import type { Column } from '../../ui/table.tsx';

type State = CampaignState | TrialResults['state'] | 'paused' | 'pausing';

export const states: Record<State, { label: string; tone: Tone; icon: IconName }> = {
  running: { label: 'Running', tone: 'info', icon: 'pulse' },
  passed: { label: 'Passed', tone: 'good', icon: 'check' },
  failed: { label: 'Failed', tone: 'bad', icon: 'close' },
  interrupted: { label: 'Interrupted', tone: 'warning', icon: 'stop' },
  waiting: { label: 'Waiting', tone: 'neutral', icon: 'list' },
  pending: { label: 'To run', tone: 'neutral', icon: 'list' },
  paused: { label: 'Paused', tone: 'warning', icon: 'pause' },
  pausing: { label: 'Pausing', tone: 'warning', icon: 'pause' },
  cancelled: { label: 'Cancelled', tone: 'neutral', icon: 'close' },
  unreadable: { label: 'Unreadable', tone: 'bad', icon: 'warning' },
};

export function StateBadge({ state, paused }: { state: State; paused?: boolean }): ReactNode {
  const { label, ...look } = states[!paused ? state : state === 'running' ? 'pausing' : 'paused'];
  return <Badge {...look}>{label}</Badge>;
}

export function UnderCampaigns({ children }: { children: ReactNode }): ReactNode {
  return (
    <>
      <a className="crumb" href={hrefTo('campaigns')}>
        Campaigns
      </a>
      {children}
    </>
  );
}

export type Counts = Pick<CampaignHeading, 'pointCount' | 'passedCount' | 'failedCount'>;

export function describeCounts({ pointCount, passedCount, failedCount }: Counts): string {
  const failed = failedCount > 0 ? `, ${formatCount(failedCount)} failed` : '';
  return `${formatCount(passedCount + failedCount)} of ${formatCount(pointCount)}${failed}`;
}

/** Decoration for `describeCounts`. */
export function Meter({ pointCount, passedCount, failedCount }: Counts): ReactNode {
  return (
    <span className="point-meter" aria-hidden="true">
      <span data-tone="good" style={{ width: `${(100 * passedCount) / pointCount}%` }} />
      <span data-tone="bad" style={{ width: `${(100 * failedCount) / pointCount}%` }} />
    </span>
  );
}

/** A parameter may share its name with another column, and titles must differ, so each ends in a space. */
export function parameterColumns<Row extends { values: Record<string, ParameterValue> }>(
  names: readonly string[],
): Column<Row>[] {
  return names.map((name) => ({
    title: `${name} `,
    width: `minmax(${Math.min(220, Math.max(80, 7 * name.length + 30))}px, 1fr)`,
    cell: ({ values }) => values[name]?.text ?? ABSENT,
    sortBy: ({ values }) => values[name]?.number ?? values[name]?.text ?? null,
  }));
}

export function timeLeft({ remainingNs, untilConclusive }: CampaignHeading): string {
  return `${formatSpan(remainingNs)}${untilConclusive ? ' or more' : ''} left`;
}
