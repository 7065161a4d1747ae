import { type KeyboardEvent, type ReactNode, useEffect } from 'react';
import { type Cell, discard, entryAt, save, type, useEntries } from './entries.ts';
import { titleOf } from './settings.ts';

/** Moves down or up a column, as in a spreadsheet. */
export function moveInColumn(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: event.shiftKey ? -1 : 1 }[event.key];
  const cell = event.currentTarget.closest('[role=gridcell]');
  const row = cell?.parentElement;
  if (!step || !row) return;
  event.preventDefault();
  const next = step > 0 ? row.nextElementSibling : row.previousElementSibling;
  const input = next?.children[[...row.children].indexOf(cell)]?.querySelector('input');
  input?.focus({ preventScroll: true });
  input?.select();
  input?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

export function SettingCell({ saved, ...cell }: Cell & { saved: string }): ReactNode {
  const { list, host, setting } = cell;
  const entry = useEntries(({ entries }) => entryAt(entries, cell));
  // A row that scrolls out of sight is removed without a blur.
  useEffect(() => () => void save({ list, host, setting }), [list, host, setting]);
  return (
    <input
      className="cell"
      aria-label={`${titleOf(setting)} of ${host}`}
      aria-invalid={entry?.error !== undefined}
      title={entry?.error ?? (saved || undefined)}
      autoComplete="off"
      spellCheck={false}
      value={entry?.text ?? saved}
      onChange={({ target }) => (target.value === saved ? discard((one) => one === entry) : type(cell, target.value))}
      onBlur={() => void save(cell)}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing) return;
        if (event.key === 'Escape') discard((one) => one === entry);
        if (event.key === 'Enter') void save(cell);
        moveInColumn(event);
      }}
    />
  );
}
