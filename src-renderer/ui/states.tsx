import './feedback.css';
import type { ReactNode } from 'react';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Query } from '../platform/hooks.ts';
import { Button } from './button.tsx';
import { Icon, type IconName } from './icon.tsx';
import { ProblemList } from './notice.tsx';

interface EmptyProps {
  icon: IconName;
  title: string;
  /** What would fill the space. */
  actions?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon, title, actions, children }: EmptyProps): ReactNode {
  return (
    <div className="state">
      <Icon name={icon} size={32} />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Spinner(): ReactNode {
  return <span className="spinner" aria-hidden="true" />;
}

export function Loading({ children = 'Loading…' }: { children?: ReactNode }): ReactNode {
  return (
    <div className="state loading" role="status">
      <Spinner />
      {children}
    </div>
  );
}

export function ErrorState({ problems, onRetry }: { problems: readonly Problem[]; onRetry?: () => void }): ReactNode {
  return (
    <div className="state">
      <ProblemList problems={problems} />
      {onRetry && (
        <Button icon="refresh" onClick={onRetry}>
          Try again
        </Button>
      )}
    </div>
  );
}

/** Shows a query's loading and error states, and then its value. */
export function Loaded<Value>({
  query,
  children,
}: {
  query: Query<Value>;
  children: (value: Value) => ReactNode;
}): ReactNode {
  if (query.problems.length > 0) return <ErrorState problems={query.problems} onRetry={query.reload} />;
  return query.value === undefined ? <Loading /> : children(query.value);
}
