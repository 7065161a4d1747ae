import type { ReactNode } from 'react';
import type { CollectiveRecord } from '../../../../src-shared/model/runs/collective.ts';
import type { RunRecord } from '../../../../src-shared/model/runs/record.ts';
import {
  collectiveFacts,
  collectiveTitle,
  railColumns,
  railRows,
} from '../../../../src-shared/presentation/collective-facts.ts';
import { Facts } from '../../../ui/facts.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Table } from '../../../ui/table.tsx';

const columns = railColumns.map((title, index) => ({
  title,
  width: `minmax(${title === 'by' ? 136 : Math.max(76, title.length * 9)}px, 1fr)`,
  cell: (row: string[]) => row[index],
  hostOf: title === 'by' ? (row: string[]) => row[index] : undefined,
}));

export function CollectivePanel({
  record,
  collective,
}: {
  record: RunRecord;
  collective: CollectiveRecord;
}): ReactNode {
  const rows = railRows(record, collective);
  return (
    <>
      <Panel title={collectiveTitle(collective)}>
        <Facts facts={collectiveFacts(collective)} />
      </Panel>
      {rows.length > 0 && (
        <Panel title="Rails" detail="a rank waits when the step before has not arrived" flush>
          <Table label="Rails" rows={rows} columns={columns} rowKey={([rail = '']) => rail} />
        </Panel>
      )}
    </>
  );
}
