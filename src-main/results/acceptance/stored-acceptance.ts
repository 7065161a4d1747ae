// An acceptance on disk: acceptance.json, which is written again as it goes.

import { stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { type Acceptance, acceptanceSchema } from '../../../src-shared/model/acceptance/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, ProblemError } from '../../../src-shared/model/problem.ts';
import { cannotWrite, damaged, replaceFile } from '../../storage/files.ts';
import { leaderLives, SIGN_OF_LIFE_MS } from '../../storage/leader-life.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { layouts } from '../store/folders.ts';

const RETESTED_FILE = 'retested.json';

export interface StoredAcceptance {
  folder: string;
  acceptance: Acceptance;
}

/** One whose process has died reads as interrupted. */
export async function readAcceptance(folder: string): Promise<Acceptance> {
  const path = join(folder, layouts.acceptance.file);
  const stored = await readJson(path, formats.acceptance, acceptanceSchema);
  if (!stored) throw inputError(`${folder} is not an acceptance's folder: it has no ${layouts.acceptance.file}.`);
  if (stored.state !== 'running' || (await leaderLives(stored.leader, (await stat(path)).mtimeMs))) return stored;
  return { ...stored, state: 'interrupted', progress: null };
}

/** A retest keeps the sheet that it began from, so that it can be resumed whatever becomes of that record. */
export function writeRetested(folder: string, earlier: Acceptance): Promise<void> {
  return writeJson(join(folder, RETESTED_FILE), formats.acceptance, earlier);
}

export async function readRetested(folder: string): Promise<Acceptance> {
  const path = join(folder, RETESTED_FILE);
  const earlier = await readJson(path, formats.acceptance, acceptanceSchema);
  if (!earlier) throw damaged(path, 'it is gone');
  return earlier;
}

export function wasCutShort({ state }: Acceptance): boolean {
  return state === 'failed' || state === 'interrupted';
}

export class AcceptanceWriter {
  private saving = Promise.resolve();
  private saved = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly stored: StoredAcceptance) {}

  /** Until `end`. The last write reports what goes wrong. */
  keepSaving(): void {
    this.timer = setInterval(() => void this.save().catch(() => {}), SIGN_OF_LIFE_MS);
  }

  /** Writes happen in turn. */
  save(): Promise<void> {
    const saved = this.saving.then(() => this.write());
    this.saving = saved.catch(() => {});
    return saved;
  }

  end(): Promise<void> {
    clearInterval(this.timer);
    return this.save();
  }

  private async write(): Promise<void> {
    const path = join(this.stored.folder, layouts.acceptance.file);
    const text = `${JSON.stringify({ ...formats.acceptance, ...this.stored.acceptance })}\n`;
    try {
      // Its time shows that the leader lives.
      await (text === this.saved ? utimes(path, new Date(), new Date()) : replaceFile(path, [text]));
    } catch (error) {
      throw new ProblemError(cannotWrite(path, error));
    }
    this.saved = text;
  }
}
