import './probes.css';
import type { ReactNode } from 'react';
import type { PortCheck } from '../../../src-shared/model/probes/port-checks.ts';
import { portCheckSummary } from '../../../src-shared/presentation/port-facts.ts';
import { Panel } from '../../ui/layout.tsx';
import { ABSENT } from '../runs/columns.ts';

const MOST_ROWS = 16;

export function PortChecks({ ports }: { ports: readonly PortCheck[] }): ReactNode {
  const summary = portCheckSummary(ports);
  if (!summary) return null;
  const { title, columns, rows, notes } = summary;
  const more = rows.length > MOST_ROWS ? [`${rows.length - MOST_ROWS} more rows are in run.json.`] : [];
  return (
    <Panel title={title} className="port-checks">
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
            {rows.slice(0, MOST_ROWS).map((row, index) => (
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
