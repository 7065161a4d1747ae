import { type ReactNode, useState } from 'react';
import type { Library, LibraryEntry } from '../../../src-shared/api/experiments.ts';
import { counted, formatSpan } from '../../../src-shared/common/units.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { useQuery } from '../../platform/hooks.ts';
import { draftOf } from '../../state/edit-experiment.ts';
import { experimentDraft } from '../../state/experiment-store.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Badge, ProblemList } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { remove } from './actions.ts';

interface ShelfProps {
  title: string;
  entries: LibraryEntry[];
  /** Shown when there are none. */
  empty: string;
  onOpen: (entry: LibraryEntry) => void;
  onRemove?: (entry: LibraryEntry) => void;
}

function Shelf({ title, entries, empty, onOpen, onRemove }: ShelfProps): ReactNode {
  return (
    <section className="shelf" aria-label={title}>
      <h3 className="caption">{title}</h3>
      {entries.length === 0 && <p className="muted">{empty}</p>}
      <ul>
        {entries.map((entry, index) => (
          <li key={index}>
            <button type="button" onClick={({ detail }) => detail < 2 && onOpen(entry)}>
              <strong className="truncate">{entry.name}</strong>
              {entry.size ? (
                <span className="muted">
                  {entry.size.followers ? counted(entry.size.followers, 'follower') : 'Any hosts'} ·{' '}
                  {formatSpan(entry.size.plannedNs)}
                </span>
              ) : (
                <Badge tone="bad">Has errors</Badge>
              )}
              <span className="truncate muted" title={entry.description}>
                {entry.description}
              </span>
              {entry.savedAtMs !== null && (
                <span className="muted">{localTime(new Date(entry.savedAtMs).toISOString()).slice(0, 10)}</span>
              )}
            </button>
            {onRemove && (
              <Button variant="quiet" icon="trash" label={`Delete ${entry.name}`} onClick={() => onRemove(entry)} />
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

export function LibraryDialog({ onClose }: { onClose: () => void }): ReactNode {
  const library = useQuery('experiments.library');
  const [search, setSearch] = useState('');
  const matching = (entries: LibraryEntry[] = []): LibraryEntry[] =>
    entries.filter(({ name, description }) =>
      `${name}\n${description}`.toLowerCase().includes(search.trim().toLowerCase()),
    );
  const open = (entry: LibraryEntry | undefined): void =>
    attempt(
      async () => entry && (await experimentDraft.replace(draftOf(entry, entry.savedAtMs !== null))) && onClose(),
    );
  const [saved, examples] = [matching(library.value?.saved), matching(library.value?.examples)];
  const shelves = ({ problems, saved: { length } }: Library): ReactNode => (
    <>
      <ProblemList problems={problems} tone="warning" />
      <div className="shelves">
        <Shelf
          title="Saved"
          entries={saved}
          empty={length > 0 ? 'None match.' : 'Nothing yet. Start from a template, give it a name, and press Save.'}
          onOpen={open}
          onRemove={({ name }) => attempt(() => remove(name))}
        />
        <Shelf title="Templates" entries={examples} empty="None match." onOpen={open} />
      </div>
    </>
  );
  return (
    <Dialog title="Library" wide onClose={onClose} onSubmit={() => open(saved[0] ?? examples[0])}>
      <TextField
        label="Search"
        hideLabel
        type="search"
        placeholder="Search by name or description"
        value={search}
        onChange={setSearch}
      />
      <div className="library stack">
        <Loaded query={library}>{shelves}</Loaded>
      </div>
    </Dialog>
  );
}
