// Runs a fabric check, and keeps it as it goes.
import { mkdir, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { NS_PER_MS } from '../../../src-shared/common/duration.ts';
import { formatNs } from '../../../src-shared/common/units.ts';
import { checkExportFormats, type FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { exportCheck } from '../../reports/fabric/export-check.ts';
import { checkFolder, type StoredCheck, saveCheck } from '../../results/fabric-store.ts';
import { cannotWrite, replaceFile } from '../../storage/files.ts';
import { SIGN_OF_LIFE_MS } from '../../storage/leader-life.ts';
import { Checking, type CheckRequest } from './check.ts';

/** A shorter window holds too few messages on a slow link to accuse anyone. */
const LEAST_TIME_NS = 100 * NS_PER_MS;

export interface StartedCheck {
  checking: Checking;
  /** Never rejects. Files that could not be written are among the check's problems. */
  ended: Promise<StoredCheck>;
}

async function claim(folder: string): Promise<void> {
  const refuse = (why: string): never => {
    throw inputError(`${folder} ${why}.`, 'Name a new or empty folder for the check.');
  };
  const present = await mkdir(folder, { recursive: true })
    .then(() => readdir(folder))
    .catch((error: unknown) => refuse(`cannot be written: ${messageOf(error)}`));
  if (present.length > 0) refuse('is not empty');
}

async function writeFiles(folder: string, check: FabricCheck): Promise<void> {
  try {
    for (const format of checkExportFormats)
      await replaceFile(join(folder, `fabric.${format}`), exportCheck(check, format));
  } catch (error) {
    check.problems.push(cannotWrite(folder, error));
  }
}

/** Resolves once the check is in the history. `out` is a folder that gets its files as well. */
export async function startCheck({ out, ...request }: CheckRequest & { out?: string }): Promise<StartedCheck> {
  if (request.timeNs < LEAST_TIME_NS) throw inputError(`Each measurement needs ${formatNs(LEAST_TIME_NS)} or more.`);
  if (out !== undefined) await claim(resolve(out));
  const checking = new Checking(request);
  const stored = { folder: checkFolder(checking.record.id), check: checking.record };
  await saveCheck(stored);
  let saving = Promise.resolve();
  const timer = setInterval(() => {
    // The last write reports what goes wrong.
    saving = saving.then(() => saveCheck(stored)).catch(() => {});
  }, 2 * SIGN_OF_LIFE_MS);
  const ended = checking.run().then(async () => {
    clearInterval(timer);
    await saving;
    if (out !== undefined) await writeFiles(resolve(out), stored.check);
    await writeFiles(stored.folder, stored.check);
    return { ...stored, folder: resolve(out ?? stored.folder) };
  });
  return { checking, ended };
}
