import './editor.css';
import type { ReactNode } from 'react';
import { counted } from '../../../../src-shared/common/units.ts';
import { type Diagnostic, isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { Icon } from '../../../ui/icon.tsx';
import { Badge } from '../../../ui/notice.tsx';

export function DiagnosticCounts({ diagnostics }: { diagnostics: Diagnostic[] }): ReactNode {
  const errors = diagnostics.filter(isError).length;
  const warnings = diagnostics.length - errors;
  return (
    <div className="row" role="status">
      {errors > 0 && (
        <Badge tone="bad" icon="bad">
          {counted(errors, 'error')}
        </Badge>
      )}
      {warnings > 0 && (
        <Badge tone="warning" icon="warning">
          {counted(warnings, 'warning')}
        </Badge>
      )}
      {diagnostics.length === 0 && (
        <Badge tone="good" icon="check">
          No problems
        </Badge>
      )}
    </div>
  );
}

interface ListProps {
  diagnostics: Diagnostic[];
  onPoint: (diagnostic: Diagnostic) => void;
}

export function DiagnosticList({ diagnostics, onPoint }: ListProps): ReactNode {
  if (diagnostics.length === 0) return null;
  return (
    <ul className="diagnostics" aria-label="Problems">
      {diagnostics.map((diagnostic, index) => {
        const tone = isError(diagnostic) ? 'bad' : 'warning';
        return (
          <li key={index} data-tone={tone}>
            <button type="button" onClick={() => onPoint(diagnostic)}>
              <Icon name={tone} />
              <span className="visually-hidden">{diagnostic.severity} at </span>
              <span className="mono muted">
                {diagnostic.line}:{diagnostic.column}
              </span>
              <span className="grow">{diagnostic.message}</span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}
