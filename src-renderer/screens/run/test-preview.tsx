// Who will send to whom, before a test of the short form starts.

import type { ReactNode } from 'react';
import type { TestPreview } from '../../../src-shared/api/sizes.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount, formatSpan } from '../../../src-shared/common/units.ts';
import type { ShapeFlow } from '../../../src-shared/rdma/traffic/shapes.ts';
import { hostColumn } from '../../parts/runs/columns.ts';
import type { Query } from '../../platform/hooks.ts';
import { Panel } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';

function Flows({ description, sizeCount, plannedNs, ends, shape, hasRails, mistakes }: TestPreview): ReactNode {
  const { flows, flowCount, idle } = shape;
  if (Object.keys(mistakes).length > 0) return <p className="muted">Nobody, until the form has been corrected.</p>;
  const columns = [
    hostColumn<ShapeFlow>('From', ({ from }) => ends[from], 'minmax(90px, 1fr)'),
    { title: '', width: '40px', cell: ({ bothWays }: ShapeFlow) => (bothWays ? '⇄' : '→') },
    hostColumn<ShapeFlow>('To', ({ to }) => ends[to], 'minmax(90px, 1fr)'),
  ];
  const rails = hasRails ? ' Every adapter in use takes part, on its own rail.' : '';
  return (
    <>
      <p>{description}.</p>
      <p className="muted">
        {counted(flowCount, 'flow')} at once, for {formatSpan(plannedNs)}
        {sizeCount > 1 && ` over ${sizeCount} sizes`}.{rails}
        {flowCount > flows.length && ` The first ${formatCount(flows.length)} are listed.`}
      </p>
      {idle.length > 0 && (
        <Notice tone="warning">
          Left untested, for want of a partner: {listSome(idle.flatMap((index) => ends[index] ?? []))}.
        </Notice>
      )}
      <div className="panel grow flows">
        <Table label="Flows" rows={flows} columns={columns} rowKey={({ from, to }) => `${from} ${to}`} />
      </div>
    </>
  );
}

export function TestPreviewPanel({ query }: { query: Query<TestPreview> }): ReactNode {
  return (
    <Panel title="Who will send to whom" className="test-preview">
      <Loaded query={query}>{(preview) => <Flows {...preview} />}</Loaded>
    </Panel>
  );
}
