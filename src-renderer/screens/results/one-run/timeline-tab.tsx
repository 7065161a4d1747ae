// A run's journal: its phases as bars in time, and beneath them every event, with the warnings in the hosts' logs.
import '../../../parts/analysis/analysis.css';
import { type CSSProperties, type ReactNode, useMemo, useState } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import type { PhaseState } from '../../../../src-shared/model/runs/state.ts';
import {
  describePhase,
  formatInstant,
  formatMs,
  type Moment,
  type RunTimeline,
} from '../../../../src-shared/model/runs/timeline.ts';
import { linearScale } from '../../../../src-shared/presentation/scales.ts';
import { useQuery } from '../../../platform/hooks.ts';
import { Checkbox } from '../../../ui/fields.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Badge, type Tone } from '../../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../../ui/states.tsx';
import { type Column, Table } from '../../../ui/table.tsx';

const MOST_MARKS = 300;
const stateTones: Record<PhaseState, Tone> = {
  started: 'neutral',
  finished: 'info',
  interrupted: 'warning',
  failed: 'bad',
};
const levelTones = { info: 'neutral', warning: 'warning', error: 'bad' } as const;

const isTrouble = ({ level }: Moment): boolean => level !== 'info';

const tally = (troubles: readonly Moment[]): string =>
  [...groupBy(troubles, ({ level }) => level)].map(([level, alike]) => counted(alike.length, level)).join(', ');

function Lane({ name, words, children }: { name: string; words: string; children: ReactNode }): ReactNode {
  return (
    <li>
      <strong>{name}</strong>
      <div className="track" aria-hidden="true">
        {children}
      </div>
      <span className="muted truncate" title={words}>
        {words}
      </span>
    </li>
  );
}

function Lanes({ timeline: { lengthMs, phases, moments } }: { timeline: RunTimeline }): ReactNode {
  const scale = linearScale(lengthMs);
  const share = (ms: number): string => `${100 * scale.shareOf(ms)}%`;
  const style = { '--steps': scale.ticks.length - 1 } as CSSProperties;
  const marksLane = (name: string, troubles: Moment[]): ReactNode => (
    <Lane name={name} words={troubles.length > 0 ? tally(troubles) : 'no warnings'}>
      {troubles
        .slice(0, MOST_MARKS)
        .map(
          ({ atMs, level, text }, index) =>
            atMs !== null && (
              <i
                key={index}
                className="mark"
                data-tone={levelTones[level]}
                title={text}
                style={{ left: share(atMs) }}
              />
            ),
        )}
    </Lane>
  );
  const troubles = moments.filter(isTrouble);
  return (
    <ul className="lanes" aria-label="Phases" style={style}>
      {phases.map((span, index) => (
        <Lane key={index} name={span.phase} words={describePhase(span)}>
          <i
            className="bar"
            data-tone={stateTones[span.state]}
            style={{ left: share(span.startMs), width: share(span.endMs - span.startMs) }}
          />
        </Lane>
      ))}
      {marksLane(
        'journal',
        troubles.filter(({ log }) => log === null),
      )}
      {marksLane(
        "hosts' logs",
        troubles.filter(({ log }) => log !== null),
      )}
      <li aria-hidden="true">
        <span />
        <div className="ticks muted">
          {scale.ticks.map((tick) => (
            <span key={tick}>{formatMs(tick)}</span>
          ))}
        </div>
      </li>
    </ul>
  );
}

const columns: Column<Moment & { index: number }>[] = [
  { title: 'At', width: '100px', numeric: true, cell: ({ atMs }) => (atMs === null ? '–' : formatInstant(atMs)) },
  {
    title: 'Level',
    width: '100px',
    cell: ({ level }) =>
      level !== 'info' && (
        <Badge tone={levelTones[level]} icon={levelTones[level]}>
          {level}
        </Badge>
      ),
  },
  {
    title: 'From',
    width: '180px',
    cell: ({ log }) => (log === null ? 'journal' : `log of ${log}`),
    hostOf: ({ log }) => log,
  },
  { title: 'Event', width: 'minmax(300px, 1fr)', cell: ({ text }) => <span title={text}>{text}</span> },
];

function Events({ timeline: { moments, leftOut } }: { timeline: RunTimeline }): ReactNode {
  const [onlyTroubles, setOnlyTroubles] = useState(false);
  const rows = useMemo(
    () => moments.map((moment, index) => ({ ...moment, index })).filter((moment) => !onlyTroubles || isTrouble(moment)),
    [moments, onlyTroubles],
  );
  const more = leftOut > 0 ? ` ${counted(leftOut, 'more line')} can be found in the run's folder.` : '';
  return (
    <Panel
      title="Events"
      className="grow events"
      detail={<span className="truncate">A log's lines are placed by its host's clock.{more}</span>}
      actions={<Checkbox label="Only warnings and errors" checked={onlyTroubles} onChange={setOnlyTroubles} />}
      flush
    >
      <Table
        label="Events"
        rows={rows}
        columns={columns}
        rowKey={({ index }) => index}
        empty={<EmptyState icon="good" title="No warnings or errors" />}
      />
    </Panel>
  );
}

export function TimelineTab({ run: { id } }: { run: OpenedRun }): ReactNode {
  return (
    <Loaded query={useQuery('analysis.timeline', { id })}>
      {(timeline) =>
        timeline.moments.length === 0 ? (
          <EmptyState icon="list" title="This run has no journal" />
        ) : (
          <div className="tab-body">
            <Panel title="Timeline">
              <Lanes timeline={timeline} />
            </Panel>
            <Events timeline={timeline} />
          </div>
        )
      }
    </Loaded>
  );
}
