import type { ReactNode } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { formatGbps, formatNs } from '../../../../src-shared/common/units.ts';
import type { AdapterRow } from '../../../../src-shared/model/runs/record.ts';
import { ADAPTER_ROWS_TITLE, apartLabel, hostLabel } from '../../../../src-shared/presentation/adapter-rows.ts';
import { percent } from '../../../../src-shared/presentation/run-facts.ts';
import { figureColumn, hostColumn, textColumn } from '../../../parts/runs/columns.ts';
import { Panel } from '../../../ui/layout.tsx';
import { Badge } from '../../../ui/notice.tsx';
import { type Column, Table } from '../../../ui/table.tsx';

const columns: Column<AdapterRow>[] = [
  hostColumn('Host', hostLabel, 'minmax(110px, 1.2fr)'),
  textColumn('Adapter', ({ device }) => device, 'minmax(80px, 0.8fr)'),
  figureColumn('Sends', ({ sentGbps }) => sentGbps, formatGbps),
  figureColumn('Receives', ({ receivedGbps }) => receivedGbps, formatGbps),
  figureColumn('p50', ({ p50Ns }) => p50Ns, formatNs, 'minmax(76px, 1fr)'),
  { ...figureColumn<AdapterRow>('p99', ({ p99Ns }) => p99Ns, formatNs, 'minmax(76px, 1fr)'), spare: true },
  figureColumn('Of usual', ({ shareOfUsual }) => shareOfUsual, percent),
  {
    ...textColumn<AdapterRow>('Partners', ({ partners }) => partners.join(', '), 'minmax(136px, 2fr)'),
    hostOf: ({ host }) => host,
    spare: true,
  },
  {
    title: 'Note',
    width: '130px',
    cell: (row) => row.apart && <Badge tone="warning">{apartLabel(row)}</Badge>,
    sortBy: apartLabel,
  },
];

const withPattern = [figureColumn<AdapterRow>('Pattern', ({ patternId }) => patternId, String, '72px'), ...columns];

export function AdaptersTab({ run }: { run: OpenedRun }): ReactNode {
  const { adapters: rows = [] } = run.record;
  const hasSeveral = rows.some(({ patternId }) => patternId !== rows[0]?.patternId);
  return (
    <div className="tab-body">
      <Panel title={ADAPTER_ROWS_TITLE} className="grow" flush>
        <Table
          label="Hosts and adapters"
          rows={rows}
          columns={hasSeveral ? withPattern : columns}
          rowKey={({ patternId, followerId }) => `${patternId} ${followerId}`}
        />
      </Panel>
    </div>
  );
}
