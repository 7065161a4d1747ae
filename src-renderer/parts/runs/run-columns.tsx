// What a record is called, and where its page is.
import type { RecordLink } from '../../../src-shared/api/records.ts';
import type { RunHeading } from '../../../src-shared/model/runs/history.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { hrefTo, navigate } from '../../state/router.ts';

export const titleOf = ({ name, id }: Pick<RunHeading, 'name' | 'id'>): string => name || id;

/** A bare report says only when it ended. */
export function timeOf({ startedAt, endedAt }: Pick<RunHeading, 'startedAt' | 'endedAt'>): string {
  const iso = startedAt ?? endedAt;
  return iso ? localTime(iso) : '';
}

export function showRun({ id }: { id: string }): void {
  navigate('results', { path: [id] });
}

const screenOf = {
  acceptance: 'accept',
  run: 'results',
  campaign: 'campaigns',
  fabric: 'fabric',
  sizes: 'results',
  search: 'results',
} as const;

/** Runs and size sweeps share a screen. */
const placeOf = ({ kind, id }: RecordLink) => ({
  path: [id],
  query: { of: kind === 'sizes' || kind === 'search' ? kind : undefined },
});

export const hrefOfRecord = (record: RecordLink): string => hrefTo(screenOf[record.kind], placeOf(record));

export function showRecord(record: RecordLink): void {
  navigate(screenOf[record.kind], placeOf(record));
}
