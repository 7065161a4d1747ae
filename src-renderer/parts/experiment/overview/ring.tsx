// A few followers, in a ring, with an arrow for each flow.
import type { ReactNode } from 'react';
import { counted, formatBytes, formatCount } from '../../../../src-shared/common/units.ts';
import type {
  ExperimentOverview,
  OverviewFlow,
  PatternOverview,
} from '../../../../src-shared/model/experiment/overview.ts';
import { commonQueuePairs } from './wording.ts';

const RADIUS = 96;
const NODE_RADIUS = 15;
const LANE = 5;
const MOST_LABELLED_FLOWS = 6;
const ALIAS_LENGTH = 12;

interface Point {
  x: number;
  y: number;
}

function Arrow({
  from,
  to,
  flow,
  isTwoWay,
  isLabelled,
}: {
  from: Point;
  to: Point;
  flow: OverviewFlow;
  isTwoWay: boolean;
  isLabelled: boolean;
}): ReactNode {
  const end = Math.hypot(to.x - from.x, to.y - from.y) - NODE_RADIUS - 3;
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  // Off the middle, where the labels of crossing flows would meet.
  const labelAt = `translate(${(end + NODE_RADIUS + 3) * (isTwoWay ? 0.5 : 0.42)} -9) rotate(${Math.abs(degrees) > 90 ? 180 : 0})`;
  return (
    <g transform={`translate(${from.x} ${from.y}) rotate(${degrees}) translate(0 ${isTwoWay ? -LANE : 0})`}>
      <title>{`${flow.initiator} to ${flow.target}: ${counted(flow.queuePairs, 'queue pair')}`}</title>
      <path d={`M${NODE_RADIUS + 3} 0H${end - 6}`} stroke="currentColor" />
      <path d={`M${end} 0l-8 -3.5v7z`} fill="currentColor" />
      {isLabelled && <text transform={labelAt}>{formatCount(flow.queuePairs)} QP</text>}
    </g>
  );
}

interface RingProps {
  overview: ExperimentOverview;
  pattern: PatternOverview;
  /** The followers to draw. */
  ids: number[];
  label: string;
}

export function Ring({ overview, pattern, ids, label }: RingProps): ReactNode {
  const flows = pattern.flows ?? [];
  const placeOf = (id: number): Point => {
    const turn = ids.indexOf(id) / ids.length + (ids.length === 2 ? 0.5 : 0.75);
    return { x: RADIUS * Math.cos(2 * Math.PI * turn), y: RADIUS * Math.sin(2 * Math.PI * turn) };
  };
  const isLabelled = ids.length === 2 || (flows.length <= MOST_LABELLED_FLOWS && !commonQueuePairs(pattern));
  const halfHeight = ids.length === 2 ? 48 : RADIUS + 32;
  return (
    <svg
      className="ring"
      viewBox={`-140 ${-halfHeight} 280 ${2 * halfHeight}`}
      role="img"
      aria-label={label}
      strokeWidth={flows.length > 30 ? 0.6 : 1.5}
    >
      {flows.map((flow) => (
        <Arrow
          key={`${flow.initiator} ${flow.target}`}
          from={placeOf(flow.initiator)}
          to={placeOf(flow.target)}
          flow={flow}
          isTwoWay={flows.some(({ initiator, target }) => initiator === flow.target && target === flow.initiator)}
          isLabelled={isLabelled}
        />
      ))}
      {ids.map((id) => {
        const { x, y } = placeOf(id);
        const { alias, queuePairs = 0, bufferBytes = 0 } = overview.followers[id] ?? {};
        return (
          <g
            key={id}
            className={pattern.members.includes(id) ? 'node' : 'node idle'}
            transform={`translate(${x} ${y})`}
          >
            <title>{`${alias ?? `Follower ${id}`}: ${counted(queuePairs, 'queue pair')}, ${formatBytes(bufferBytes)}`}</title>
            <circle r={NODE_RADIUS} />
            <text className="node-id">{id}</text>
            {alias && (
              <text y={y < -1 ? -24 : 24}>
                {alias.length > ALIAS_LENGTH ? `${alias.slice(0, ALIAS_LENGTH - 1)}…` : alias}
              </text>
            )}
          </g>
        );
      })}
    </svg>
  );
}
