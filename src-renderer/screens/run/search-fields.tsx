// Turns the run of a saved experiment into a search for its highest load.

import type { ReactNode } from 'react';
import type { StartRequest } from '../../../src-shared/api/runs.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { watchRecord } from '../../parts/records/watch-record.ts';
import { call } from '../../platform/api.ts';
import { changeRunOptions, type RunOptions, useRunOptions } from '../../state/set-up-store.ts';
import { Checkbox, TextField } from '../../ui/fields.tsx';

const itemsOf = (text: string): string[] => text.split(',').flatMap((item) => item.trim() || []);

export async function startSearch(
  request: StartRequest,
  { thresholds, patterns }: RunOptions['search'],
): Promise<void> {
  const odd = itemsOf(patterns).find((id) => !/^\d{1,9}$/.test(id));
  if (odd !== undefined) throw inputError(`"${odd}" is not a pattern's id.`, 'Give a number, such as 2.');
  const patternIds = itemsOf(patterns).map(Number);
  await watchRecord(await call('search.start', { ...request, thresholds: itemsOf(thresholds), patternIds }));
}

/** `of` is the experiment's key. */
export function SearchFields({ of }: { of: string }): ReactNode {
  const { search } = useRunOptions(of);
  const change = (changes: Partial<RunOptions['search']>): void =>
    changeRunOptions(of, { search: { ...search, ...changes } });
  return (
    <>
      <Checkbox
        label="Search for the highest load that holds"
        checked={search.isOn}
        onChange={(isOn) => change({ isOn })}
      />
      {search.isOn && (
        <div className="launch-pair">
          <TextField
            label="Thresholds"
            placeholder="p99<=20us"
            hint="With commas."
            value={search.thresholds}
            onChange={(thresholds) => change({ thresholds })}
          />
          <TextField
            label="Patterns to load"
            placeholder="The heaviest"
            hint="Their ids."
            value={search.patterns}
            onChange={(patterns) => change({ patterns })}
          />
        </div>
      )}
    </>
  );
}
