// How a size sweep or a search that is on disk stands.
import { stat } from 'node:fs/promises';
import type { SizeSweep } from '../../../src-shared/model/sizes.ts';
import { leaderLives } from '../../storage/leader-life.ts';

type Led = Pick<SizeSweep, 'outcome' | 'leader'>;

/** One whose process has died reads as interrupted. `path` is the file that it was read from. */
export async function interruptedIfLeaderDied<Study extends Led>(study: Study, path: string): Promise<Study> {
  if (study.outcome !== 'running' || (await leaderLives(study.leader, (await stat(path)).mtimeMs))) return study;
  return { ...study, outcome: 'interrupted' };
}
