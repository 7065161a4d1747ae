import type { ReactNode } from 'react';
import { formatCount } from '../../../src-shared/common/units.ts';
import type { DiagnosisDigest, DigestTable, Remark } from '../../../src-shared/presentation/diagnosis-digest.ts';
import { Icon } from '../../ui/icon.tsx';
import { ProblemList } from '../../ui/notice.tsx';

/** Hosts that are alike share a row, so only a very mixed list has more. */
const MOST_SHOWN = 200;

function Part({ title, count, children }: { title: string; count: number; children: ReactNode }): ReactNode {
  return (
    <section className="digest-part" aria-label={title}>
      <h3 className="caption">{title}</h3>
      {children}
      {count > MOST_SHOWN && (
        <p className="muted">And {formatCount(count - MOST_SHOWN)} more. Choose a host to see its own.</p>
      )}
    </section>
  );
}

export function Remarks({
  title,
  tone,
  remarks,
}: {
  title: string;
  tone: 'bad' | 'warning' | 'info';
  remarks: readonly Remark[];
}): ReactNode {
  if (remarks.length === 0) return null;
  return (
    <Part title={title} count={remarks.length}>
      <ProblemList
        tone={tone}
        problems={remarks.slice(0, MOST_SHOWN).map((remark) => ({ kind: 'device', ...remark }))}
      />
    </Part>
  );
}

function Facts({ title, columns, rows }: DigestTable): ReactNode {
  return (
    <Part title={title} count={rows.length}>
      {rows.length === 0 ? (
        <p className="muted">None.</p>
      ) : (
        <div className="digest-table">
          <table>
            <thead>
              <tr>
                {columns.map((column) => (
                  <th key={column}>{column}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.slice(0, MOST_SHOWN).map((row, index) => (
                <tr key={index}>
                  {row.map((cell, at) => (
                    <td key={columns[at]}>{cell ?? '–'}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Part>
  );
}

function Differences({ differences }: DiagnosisDigest): ReactNode {
  if (differences.length === 0) return null;
  return (
    <Part title="Where the hosts differ" count={0}>
      <dl className="differences">
        {differences.map(({ property, groups }) => (
          <div key={property}>
            <dt>{property}</dt>
            {groups.map(({ value, hosts, odd }) => (
              <dd key={value} data-tone={odd ? 'warning' : undefined}>
                {odd && <Icon name="warning" size={12} />} <strong>{value}</strong>{' '}
                <span className="muted">on {hosts}</span>
              </dd>
            ))}
          </div>
        ))}
      </dl>
    </Part>
  );
}

/** What needs doing comes first. */
export function DigestView(digest: DiagnosisDigest): ReactNode {
  return (
    <>
      <Remarks title="Problems" tone="bad" remarks={digest.problems} />
      <Remarks title="Warnings" tone="warning" remarks={digest.warnings} />
      <Differences {...digest} />
      {digest.tables.map((table) => (
        <Facts key={table.title} {...table} />
      ))}
      <Remarks title="Notes" tone="info" remarks={digest.notes} />
    </>
  );
}
