import { formatSpan } from '../../../../src-shared/common/units.ts';
import './overview.css';
import { memo, type ReactNode } from 'react';
import type { FlowBlock } from '../../../../src-shared/api/experiments.ts';
import { counted, formatBytes, formatCount } from '../../../../src-shared/common/units.ts';
import type { ExperimentOverview, PatternOverview } from '../../../../src-shared/model/experiment/overview.ts';
import { followerIds } from '../../../../src-shared/rdma/traffic/participants.ts';
import { RdmaOp } from '../../../../src-shared/wire/generated/messages.ts';
import { choosePattern, useExperiment, usePatternIndex } from '../../../state/experiment-store.ts';
import { Panel, Stat, Stats } from '../../../ui/layout.tsx';
import { Badge } from '../../../ui/notice.tsx';
import { EmptyState, Loading } from '../../../ui/states.tsx';
import { seriesColour } from '../../../ui/theme.ts';
import { Matrix } from './matrix.tsx';
import { Ring } from './ring.tsx';
import { commonQueuePairs, describeMix, patternTitle } from './wording.ts';

const MOST_IN_RING = 10;
const MOST_LISTED_PATTERNS = 64;

function Picture({
  overview,
  pattern,
  blocks,
}: {
  overview: ExperimentOverview;
  pattern: PatternOverview;
  blocks: FlowBlock[];
}): ReactNode {
  const size = overview.followers.length;
  const targets = new Set(blocks.flatMap((block) => block.targets)).size;
  const idle = size - pattern.members.length;
  const summary = `${counted(pattern.initiators.length, 'initiator')}, ${counted(targets, 'target')}${idle > 0 ? `, ${formatCount(idle)} with no part` : ''}.`;
  const queuePairs = commonQueuePairs(pattern);
  const label = `Who sends to whom: ${summary}`;
  const ids = size <= MOST_IN_RING ? followerIds(size) : pattern.members;
  return (
    <>
      {ids.length <= MOST_IN_RING ? (
        <Ring {...{ overview, pattern, ids, label }} />
      ) : (
        <Matrix {...{ blocks, size, label }} />
      )}
      <figcaption>
        {summary}
        {queuePairs && ` Each flow has ${counted(queuePairs, 'queue pair')}.`}
        {pattern.mix.some(({ op }) => op === RdmaOp.RDMA_OP_READ) && " A READ's data moves from target to initiator."}
      </figcaption>
    </>
  );
}

function Timeline({
  pattern: { delayNs, bufferNs, experimentNs },
  plannedNs,
}: {
  pattern: PatternOverview;
  plannedNs: number;
}): ReactNode {
  const width = (ns: number): string => `${(100 * ns) / plannedNs}%`;
  return (
    <span
      className="timeline"
      title={`Delay ${formatSpan(delayNs)}, measured ${formatSpan(experimentNs)}, buffers ${formatSpan(bufferNs)} each`}
    >
      <span style={{ marginLeft: width(delayNs), width: width(bufferNs) }} />
      <span className="measured" style={{ width: width(experimentNs) }} />
      <span style={{ width: width(bufferNs) }} />
    </span>
  );
}

export const Overview = memo(function Overview({
  overview,
  blocks,
  chosen,
  onChoose,
}: {
  overview: ExperimentOverview;
  blocks: FlowBlock[][];
  chosen: number;
  onChoose: (patternIndex: number) => void;
}): ReactNode {
  const { followers, patterns, plannedNs } = overview;
  const most = (figure: 'queuePairs' | 'bufferBytes'): number =>
    Math.max(...followers.map((follower) => follower[figure]));
  const busy = followers.filter(({ queuePairs }) => queuePairs > 0).length;
  const share = busy < followers.length ? `${formatCount(followers.length - busy)} idle` : 'all take part';
  const pattern = patterns[chosen];
  return (
    <>
      <Stats>
        <Stat
          label="Followers"
          value={formatCount(followers.length)}
          note={overview.isExample ? 'as an example' : share}
        />
        <Stat label="Duration" value={formatSpan(plannedNs)} note="without set-up" />
        <Stat
          label="Queue pairs"
          value={formatCount(overview.queuePairs)}
          note={`at most ${formatCount(most('queuePairs'))} each`}
        />
        <Stat
          label="Buffer memory"
          value={formatBytes(overview.bufferBytes)}
          note={`at most ${formatBytes(most('bufferBytes'))} each`}
        />
      </Stats>
      {pattern && (
        <figure style={{ color: seriesColour(chosen) }}>
          <h3 className="caption">Who sends to whom{patterns.length > 1 && ` in pattern ${pattern.id}`}</h3>
          <Picture overview={overview} pattern={pattern} blocks={blocks[chosen] ?? []} />
        </figure>
      )}
      <div className="overview-patterns">
        <h3 className="caption">Timeline</h3>
        {patterns.slice(0, MOST_LISTED_PATTERNS).map((one, index) => (
          <button
            key={one.id}
            type="button"
            aria-pressed={patterns.length > 1 && index === chosen}
            style={{ color: seriesColour(index) }}
            onClick={() => onChoose(index)}
          >
            <strong>
              {one.id} · {patternTitle(one)}
            </strong>
            <span className="truncate" title={describeMix(one)}>
              {describeMix(one)}
            </span>
            <Timeline pattern={one} plannedNs={plannedNs} />
          </button>
        ))}
        <p className="timeline-scale">
          <span>0 s</span>
          {patterns.length > MOST_LISTED_PATTERNS &&
            `and ${formatCount(patterns.length - MOST_LISTED_PATTERNS)} more patterns`}
          <span>{formatSpan(plannedNs)}</span>
        </p>
      </div>
    </>
  );
});

export function OverviewPanel(): ReactNode {
  const sound = useExperiment((state) => state.sound);
  const isRead = useExperiment((state) => state.analysis !== null);
  const isStale = useExperiment((state) => state.sound !== null && !state.analysis?.overview);
  const chosen = usePatternIndex();
  const waiting = isRead ? (
    <EmptyState icon="fabric" title="Nothing to show yet">
      The picture appears once the config has no errors.
    </EmptyState>
  ) : (
    <Loading />
  );
  return (
    <Panel
      title="Overview"
      className={isStale ? 'overview stale' : 'overview'}
      detail={isStale && <Badge tone="warning">From before the errors</Badge>}
    >
      {sound?.overview ? (
        <Overview overview={sound.overview} blocks={sound.blocks} chosen={chosen} onChoose={choosePattern} />
      ) : (
        waiting
      )}
    </Panel>
  );
}
