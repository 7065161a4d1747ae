import { type ReactNode, useMemo } from 'react';
import { formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { CheckPath, FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { keyOf } from '../../../src-shared/model/fabric/figures.ts';
import { stateLabels } from '../../../src-shared/presentation/fabric-map.ts';
import { shown } from '../../../src-shared/presentation/run-facts.ts';
import { hostColumn, textColumn } from '../../parts/runs/columns.ts';
import { Panel } from '../../ui/layout.tsx';
import { type Column, Table } from '../../ui/table.tsx';

export function PathsTable({
  title: heading,
  members,
  paths,
}: { title: string } & Pick<FabricCheck, 'members' | 'paths'>): ReactNode {
  const columns = useMemo((): Column<CheckPath>[] => {
    const figure = (title: string, name: 'gbps' | 'latencyNs' | 'latencyP99Ns'): Column<CheckPath> => ({
      title,
      numeric: true,
      width: `minmax(${title.length * 7 + 46}px, 1fr)`,
      cell: (path) => shown(path[name], name === 'gbps' ? formatGbps : formatNs) ?? '–',
      // Slowest first puts the broken ones on top.
      sortBy: (path) => path[name] ?? (name === 'gbps' && path.state !== 'ok' ? -1 : null),
    });
    return [
      hostColumn('From', ({ from }) => members[from]?.alias ?? ''),
      hostColumn('To', ({ to }) => members[to]?.alias ?? ''),
      textColumn('State', ({ state }) => stateLabels[state]),
      figure('Bandwidth', 'gbps'),
      figure('Half round trip, median', 'latencyNs'),
      figure('Half round trip, p99', 'latencyP99Ns'),
    ];
  }, [members]);
  return (
    <Panel title={heading} className="fabric-paths" flush>
      <Table
        label={heading}
        rows={paths}
        columns={columns}
        rowKey={keyOf}
        initialSort={{ title: 'Bandwidth', descending: false }}
      />
    </Panel>
  );
}
