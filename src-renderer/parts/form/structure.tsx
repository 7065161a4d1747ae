import { type CSSProperties, type ReactNode, useState } from 'react';
import { formatCount } from '../../../src-shared/common/units.ts';
import type { ConfigEdit, EditValue, FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import { Button } from '../../ui/button.tsx';
import { Icon } from '../../ui/icon.tsx';
import { ProblemNote, RowName } from './controls.tsx';
import { useApply, usePath, useProblem, useValue, Within } from './values.ts';

const PAGE_ROWS = 12;

/** Makes the paths of the controls inside start at `at`. */
export function Inside({ at, children }: { at: string | FieldPath; children: ReactNode }): ReactNode {
  return <Within value={usePath(at)}>{children}</Within>;
}

export function Section({
  title,
  folded,
  children,
}: {
  title: string;
  folded?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <details className="form-section" open={!folded}>
      <summary className="caption">
        <Icon name="right" size={12} />
        {title}
      </summary>
      <div className="form-grid">{children}</div>
    </details>
  );
}

interface RowsProps<Key> {
  path: FieldPath;
  /** What one row is: "flow". */
  noun: string;
  /** Each column's heading, and its share of the width. */
  columns: Record<string, number>;
  keys: Key[];
  add: ConfigEdit[];
  remove: (key: Key) => ConfigEdit[];
  children: (key: Key) => ReactNode;
}

/** Rows of controls, a page at a time, since a config may list thousands of flows. */
export function Rows<Key extends string | number>({
  path,
  noun,
  columns,
  keys,
  add,
  remove,
  children,
}: RowsProps<Key>): ReactNode {
  const [wantedPage, setPage] = useState(0);
  const apply = useApply();
  const problem = useProblem(path);
  const page = Math.max(0, Math.min(wantedPage, Math.ceil(keys.length / PAGE_ROWS) - 1));
  const first = page * PAGE_ROWS;
  const shown = keys.slice(first, first + PAGE_ROWS);
  const style: CSSProperties = {
    gridTemplateColumns: `${Object.values(columns)
      .map((share) => `minmax(0, ${share}fr)`)
      .join(' ')} var(--control-height)`,
  };
  return (
    <div className="wide form-rows">
      {keys.length > 0 && (
        <div className="form-row muted" style={style} aria-hidden="true">
          {Object.keys(columns).map((heading) => (
            <span key={heading} className="truncate">
              {heading}
            </span>
          ))}
        </div>
      )}
      {shown.map((key, offset) => {
        const name = `${noun} ${first + offset + 1}`;
        return (
          <div key={name} className="form-row" style={style}>
            <RowName value={name}>{children(key)}</RowName>
            <Button variant="quiet" icon="close" label={`Remove ${name}`} onClick={() => apply(...remove(key))} />
          </div>
        );
      })}
      <ProblemNote problem={problem} />
      <div className="row">
        <Button
          variant="quiet"
          icon="add"
          onClick={() => {
            apply(...add);
            setPage(Math.floor(keys.length / PAGE_ROWS));
          }}
        >
          Add {noun}
        </Button>
        {keys.length > PAGE_ROWS && (
          <>
            <span className="grow form-page muted">
              {formatCount(first + 1)}–{formatCount(first + shown.length)} of {formatCount(keys.length)}
            </span>
            <Button
              variant="quiet"
              icon="left"
              label="Previous page"
              repeats
              disabled={page === 0}
              onClick={() => setPage(page - 1)}
            />
            <Button
              variant="quiet"
              icon="right"
              label="Next page"
              repeats
              disabled={first + PAGE_ROWS >= keys.length}
              onClick={() => setPage(page + 1)}
            />
          </>
        )}
      </div>
    </div>
  );
}

/** The problem of the message that it is within, as against those of its fields. */
export function OwnProblem(): ReactNode {
  return <ProblemNote problem={useProblem(usePath())} />;
}

interface ListProps extends Pick<RowsProps<number>, 'noun' | 'columns'> {
  at: string;
  /** A new item. */
  initial: EditValue;
  /** One item's controls. */
  children: ReactNode;
}

/** A repeated message. */
export function List({ at, initial, children, ...rows }: ListProps): ReactNode {
  const path = usePath(at);
  const keys = [...(useValue<unknown[]>(at) ?? []).keys()];
  return (
    <Rows
      {...rows}
      {...{ path, keys }}
      add={[{ path: [...path, keys.length], value: initial }]}
      remove={(index) => [{ path: [...path, index], value: null }]}
    >
      {(index) => (
        <Within value={[...path, index]}>
          {children}
          <OwnProblem />
        </Within>
      )}
    </Rows>
  );
}
