import './probes.css';
import type { ReactNode } from 'react';
import type { PortErrors } from '../../../src-shared/model/probes/probes.ts';
import { errorSummary } from '../../../src-shared/presentation/probe-facts.ts';
import { Panel } from '../../ui/layout.tsx';

const MOST_ROWS = 200;

export function ErrorCounters({ ports }: { ports: readonly PortErrors[] }): ReactNode {
  const summary = errorSummary(ports);
  if (!summary) return null;
  const { title, columns, rows, notes } = summary;
  const more = rows.length > MOST_ROWS ? [`${rows.length - MOST_ROWS} more rows are in run.json.`] : [];
  return (
    <Panel title={title} className="error-counters">
      {rows.length > 0 && (
        <table className="probe-table">
          <thead className="visually-hidden">
            <tr>
              {columns.map((column) => (
                <th key={column.title}>{column.title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MOST_ROWS).map(([host, kind, counters], index) => (
              <tr key={index}>
                <th scope="row">{host}</th>
                <td className="moved">{kind}</td>
                <td className="mono wide">{counters}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p className="muted">{[...more, ...notes].join(' ')}</p>
    </Panel>
  );
}
