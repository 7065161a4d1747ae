// Many followers: a row for each initiator and a column for each target.
import type { ReactNode } from 'react';
import type { FlowBlock } from '../../../../src-shared/api/experiments.ts';
import { runsOf } from '../notations.ts';

const SIDE = 232;

function cells({ initiators, targets }: FlowBlock): string {
  const columns = runsOf(targets);
  return runsOf(initiators)
    .flatMap(([top, bottom]) => columns.map(([left, right]) => `M${left} ${top}H${right + 1}V${bottom + 1}H${left}z`))
    .join('');
}

export function Matrix({ blocks, size, label }: { blocks: FlowBlock[]; size: number; label: string }): ReactNode {
  const cell = SIDE / size;
  const ticks = [0, 0.25, 0.5, 0.75].map((part) => Math.round(part * size)).concat(size - 1);
  return (
    <svg className="matrix" viewBox={`-50 -34 ${SIDE + 66} ${SIDE + 38}`} role="img" aria-label={label}>
      <text x={SIDE / 2} y={-26}>
        Target (follower id)
      </text>
      <text transform={`translate(-43 ${SIDE / 2}) rotate(-90)`}>Initiator (follower id)</text>
      <rect className="matrix-ground" width={SIDE} height={SIDE} />
      <g transform={`scale(${cell})`}>
        {/* The outline keeps a lone flow in sight where a cell is smaller than a pixel. */}
        <path
          d={blocks.map(cells).join('')}
          opacity={0.75}
          fill="currentColor"
          stroke="currentColor"
          strokeWidth={cell < 2 ? 1 / cell : 0}
        />
        <path
          className="matrix-diagonal"
          d={Array.from({ length: size }, (_, id) => `M${id} ${id}h1v1h-1z`).join('')}
        />
      </g>
      {ticks.map((id) => (
        <g key={id}>
          <path className="matrix-tick" d={`M${(id + 0.5) * cell} -1v-3M-1 ${(id + 0.5) * cell}h-3`} />
          <text x={(id + 0.5) * cell} y={-10}>
            {id}
          </text>
          <text className="row-tick" x={-6} y={(id + 0.5) * cell}>
            {id}
          </text>
        </g>
      ))}
    </svg>
  );
}
