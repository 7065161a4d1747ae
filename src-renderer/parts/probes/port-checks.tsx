import './probes.css';
import type { ReactNode } from 'react';
import type { PortCheck } from '../../../src-shared/model/probes/port-checks.ts';
import { type CounterTable, portCheckSummary } from '../../../src-shared/presentation/port-facts.ts';
import { Panel } from '../../ui/layout.tsx';
import { ABSENT } from '../runs/columns.ts';

const MOST_ROWS = 16;

export function PortChecks({ ports }: { ports: readonly PortCheck[] }): ReactNode {
  const summary = portCheckSummary(ports);
  return summary && <CounterPanel table={summary} mostRows={MOST_ROWS} className="port-checks" />;
}

export function CounterPanel({
  table,
  mostRows = Infinity,
  className,
}: {
  table: CounterTable;
  mostRows?: number;
  className?: string;
}): ReactNode {
  const { title, columns, rows, notes } = table;
  const more = rows.length > mostRows ? [`${rows.length - mostRows} more rows are in run.json.`] : [];
  return (
    <Panel title={title} className={className}>
      {rows.length > 0 && (
        <table className="probe-table">
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.title} className="muted" data-align={column.align}>
                  {column.title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, mostRows).map((row, index) => (
              <tr key={index}>
                {columns.map((column, place) => (
                  <td key={column.title} data-align={column.align}>
                    {row[place] ?? ABSENT}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p className="muted">{[...more, ...notes].join(' ')}</p>
    </Panel>
  );
}
