// What a size sweep and a search share: a record of their own, whose measurements are runs inside its folder.

import { existsSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { messageOf, type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { recordNouns } from '../../src-shared/model/records.ts';
import type { SizeSweep } from '../../src-shared/model/sizes.ts';
import { VERSION } from '../../src-shared/model/version.ts';
import { layouts, linkFolder } from '../results/store/folders.ts';
import { SIGN_OF_LIFE_MS } from '../storage/leader-life.ts';
import type { Study, StudyContext } from './study.ts';

type Kind = 'sizes' | 'search';
type State = Pick<SizeSweep, 'verbslabVersion' | 'outcome' | 'problems' | 'endedAt' | 'leader'>;

export const begun = (): State => ({
  verbslabVersion: VERSION,
  outcome: 'running',
  problems: [],
  endedAt: null,
  leader: { hostname: hostname(), pid: process.pid },
});

/** A failed attempt stays, with its logs. */
export function freeRunFolder(folder: string, number: number): string {
  for (let attempt = 1; ; attempt++) {
    const name = `runs/${number}${attempt > 1 ? `-${attempt}` : ''}`;
    if (!existsSync(join(folder, name))) return name;
  }
}

export function linkOrWarn(
  { kind, id, folder }: { kind: Kind; id: string; folder: string },
  tell: StudyContext['tell'],
): Promise<void> {
  return linkFolder(kind, id, folder).catch((error: unknown) => {
    const message = `This ${recordNouns[kind]} is not in the history, which could not be written: ${messageOf(error)}.`;
    const warning: Problem = { kind: 'resources', code: 'not-in-history', message };
    tell({ type: 'run', event: { type: 'warning', warning } });
  });
}

/** Shows other processes that the record is alive while `work` goes on, and saves how it ended. */
export async function* keptUpIn(
  { kind, folder, record, save }: { kind: Kind; folder: string; record: State; save: () => Promise<void> },
  work: Study<State['outcome']>,
): Study<void> {
  const fail = (error: unknown): void => {
    record.problems = [...record.problems, ...problemsOf(error)];
    record.outcome = record.problems.some((problem) => problem.kind === 'interrupted') ? 'interrupted' : 'failed';
  };
  // A missed touch is harmless, and a real fault shows in the next write.
  const touch = (): void => void utimes(join(folder, layouts[kind].file), new Date(), new Date()).catch(() => {});
  const signOfLife = setInterval(touch, SIGN_OF_LIFE_MS).unref();
  try {
    record.outcome = yield* work;
  } catch (error) {
    fail(error);
  }
  clearInterval(signOfLife);
  record.endedAt = new Date().toISOString();
  await save().catch(fail);
}
