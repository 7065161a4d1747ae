import type { RecordLink } from '../../../src-shared/api/records.ts';
import { watchRun } from '../../state/set-up-store.ts';
import { showRecord } from '../runs/run-columns.tsx';

/** Opens the screen on which a record that has just begun can be watched. */
export async function watchRecord(link: RecordLink): Promise<void> {
  if (link.kind === 'run') await watchRun();
  else showRecord(link);
}
