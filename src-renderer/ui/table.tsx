import './table.css';
import { type KeyboardEvent, type ReactNode, useId, useMemo, useRef, useState } from 'react';
import { sumOf } from '../../src-shared/common/collections.ts';
import { hostShortener } from '../../src-shared/presentation/short-names.ts';
import { Icon } from './icon.tsx';
import { useSize } from './use-size.ts';

export interface Column<Row> {
  /** With its unit, where the cells have none. It also names the column in `initialSort`. */
  title: string;
  cell: (row: Row) => ReactNode;
  /** Makes the column sortable. Rows with null come last, either way. */
  sortBy?: (row: Row) => string | number | null;
  /** A grid track: "90px", or "minmax(160px, 2fr)". */
  width?: string;
  numeric?: boolean;
  /** Left out, the last first, where the table would otherwise have to scroll sideways. */
  spare?: boolean;
  /** The host or follower in a cell of text. What all of the column's have in common is left to the tooltip. */
  hostOf?: (row: Row) => string | null | undefined;
}

export interface Sort {
  title: string;
  descending: boolean;
}

interface TableProps<Row> {
  label: string;
  /** Keep `rows` and `columns` the same between renders, or a sorted table is sorted again each time. */
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  rowKey: (row: Row) => string | number;
  initialSort?: Sort;
  onSort?: (sort: Sort) => void;
  /** Rows that stay beneath this one, and are sorted among themselves. */
  rowsUnder?: (row: Row) => readonly Row[];
  isSelected?: (row: Row) => boolean;
  /** A click on a row, or Enter. */
  onActivate?: (row: Row) => void;
  empty?: ReactNode;
  rowHeightPx?: number;
}

const HEADER_PX = 30;
const SPARE_ROWS = 8;
const ROW_PADDING_PX = 8;
const USUAL_WIDTH = 'minmax(90px, 1fr)';
const collator = new Intl.Collator('en', { numeric: true });

function sorted<Row>(rows: readonly Row[], sortBy: Column<Row>['sortBy'], descending: boolean): readonly Row[] {
  if (!sortBy) return rows;
  const keyed = rows.map((row) => ({ row, by: sortBy(row) }));
  // Collating is slow, and most rows share their words with others.
  const words = [...new Set(keyed.map(({ by }) => by).filter((by) => typeof by === 'string'))].sort(collator.compare);
  const ranks = new Map(words.map((word, rank) => [word, rank]));
  return keyed
    .map(({ row, by }) => ({ row, by: typeof by === 'string' ? (ranks.get(by) ?? 0) : by }))
    .sort(({ by: a }, { by: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return descending ? b - a : a - b;
    })
    .map(({ row }) => row);
}

function fitted<Row>(columns: readonly Column<Row>[], widthPx: number): readonly Column<Row>[] {
  const leastPx = sumOf(columns, ({ width = USUAL_WIDTH }) => Number(/\d+/.exec(width)?.[0] ?? 0));
  const last = columns.findLastIndex(({ spare }) => spare);
  const fits = widthPx === 0 || leastPx + ROW_PADDING_PX <= widthPx;
  return fits || last < 0 ? columns : fitted(columns.toSpliced(last, 1), widthPx);
}

function Heading<Row>({
  column,
  sort,
  onSort,
}: {
  column: Column<Row>;
  sort?: Sort;
  onSort: (sort: Sort) => void;
}): ReactNode {
  const { title, numeric = false, sortBy } = column;
  const descending = sort?.title === title ? sort.descending : undefined;
  const order = descending ? 'descending' : 'ascending';
  return (
    <div
      role="columnheader"
      className={numeric ? 'numeric' : undefined}
      aria-sort={descending === undefined ? undefined : order}
    >
      {sortBy ? (
        <button
          type="button"
          onClick={() => onSort({ title, descending: descending === undefined ? numeric : !descending })}
        >
          {title}
          {descending !== undefined && <Icon name={descending ? 'down' : 'up'} size={12} />}
        </button>
      ) : (
        title
      )}
    </div>
  );
}

/** Draws only the rows in sight, so 10,000 cost no more than 30. It fills a flex column, up to a window's height. */
export function Table<Row>(props: TableProps<Row>): ReactNode {
  const { label, rowKey, initialSort, onSort, rowsUnder, isSelected, onActivate, empty, rowHeightPx = 30 } = props;
  const id = useId();
  const ref = useRef<HTMLDivElement>(null);
  const { width: widthPx, height } = useSize(ref);
  const columns = fitted(props.columns, widthPx);
  const [sort, setSort] = useState(initialSort);
  const [topRow, setTopRow] = useState(0);
  const [cursor, setCursor] = useState(0);
  const sortBy = props.columns.find(({ title }) => title === sort?.title)?.sortBy;
  const rows = useMemo(() => {
    const inOrder = (some: readonly Row[]) => sorted(some, sortBy, sort?.descending ?? false);
    return rowsUnder ? inOrder(props.rows).flatMap((row) => [row, ...inOrder(rowsUnder(row))]) : inOrder(props.rows);
  }, [props.rows, rowsUnder, sortBy, sort]);
  const shorteners = useMemo(
    () =>
      new Map(
        props.columns.map(({ title, hostOf }) => [
          title,
          hostOf && hostShortener(rows.map((row) => hostOf(row) ?? '')),
        ]),
      ),
    [rows, props.columns],
  );
  const pageRows = Math.ceil(height / rowHeightPx);
  const first = Math.max(0, Math.min(topRow, rows.length - pageRows) - SPARE_ROWS);
  const current = Math.min(cursor, rows.length - 1);
  const gridTemplateColumns = columns.map(({ width }) => width ?? USUAL_WIDTH).join(' ');

  function sortAs(next: Sort): void {
    setSort(next);
    onSort?.(next);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const table = event.currentTarget;
    if (event.target !== table) return;
    const row = rows[current];
    if (event.key === 'Enter' && row !== undefined) onActivate?.(row);
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageRows - 2,
      PageUp: 2 - pageRows,
      End: rows.length,
      Home: -rows.length,
    }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(rows.length - 1, current + step));
    const topPx = next * rowHeightPx;
    table.scrollTop = Math.min(topPx, Math.max(table.scrollTop, topPx + rowHeightPx + HEADER_PX - height));
    setCursor(next);
  }

  return (
    <div
      ref={ref}
      className={onActivate ? 'table activates' : 'table'}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={current < 0 ? undefined : `${id}-${current}`}
      onKeyDown={onKeyDown}
      onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / rowHeightPx))}
    >
      <div role="row" className="table-head" aria-rowindex={1} style={{ gridTemplateColumns, height: HEADER_PX }}>
        {columns.map((column, index) => (
          <Heading key={column.title || index} column={column} sort={sort} onSort={sortAs} />
        ))}
      </div>
      <div role="rowgroup" style={{ height: rows.length * rowHeightPx, paddingTop: first * rowHeightPx }}>
        {rows.slice(first, first + pageRows + 2 * SPARE_ROWS).map((row, offset) => (
          <div
            key={rowKey(row)}
            id={`${id}-${first + offset}`}
            role="row"
            className={first + offset === current ? 'cursor' : undefined}
            aria-rowindex={first + offset + 2}
            aria-selected={isSelected?.(row)}
            style={{ gridTemplateColumns, height: rowHeightPx }}
            onClick={({ target, detail }) => {
              // The second half of a double click would undo the first, or act on the next page.
              if (detail > 1) return;
              setCursor(first + offset);
              if (!(target as Element).closest('a, button, input, label, select')) onActivate?.(row);
            }}
          >
            {columns.map(({ title, numeric, cell }, index) => {
              const content = cell(row);
              return (
                <div
                  key={title || index}
                  role="gridcell"
                  className={numeric ? 'numeric' : undefined}
                  title={typeof content === 'string' ? content : undefined}
                >
                  {typeof content === 'string' ? (shorteners.get(title)?.(content) ?? content) : content}
                </div>
              );
            })}
          </div>
        ))}
      </div>
      {rows.length === 0 && empty}
    </div>
  );
}
