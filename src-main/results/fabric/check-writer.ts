// Keeps a check as it goes. Paths are appended round by round, so what is written again does not grow with them.
import { appendFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckPath, CheckProgress } from '../../../src-shared/model/fabric/check.ts';
import { MOST_INLINE_PATHS } from '../../../src-shared/model/fabric/figures.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { cannotWrite, replaceFile } from '../../storage/files.ts';
import { SIGN_OF_LIFE_MS } from '../../storage/leader-life.ts';
import { jsonLine, writeJson } from '../../storage/stored-json.ts';
import { layouts } from '../store/folders.ts';
import { PATHS_FILE, pathsLine } from './paths-file.ts';
import { HEADING_FILE, listedCheck, type StoredCheck, type StoredHeading, stampOf } from './stored-check.ts';

export class CheckWriter {
  /** For whoever follows the check from another process. */
  progress: CheckProgress | null = null;
  private saving = Promise.resolve();
  private saved = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly stored: StoredCheck) {}

  /** With no paths, whatever the folder held before. */
  async begin(): Promise<void> {
    const path = this.pathOf(PATHS_FILE);
    await writing(path, replaceFile(path, [jsonLine(formats.fabricPaths)]));
    await this.save();
  }

  /** Until `end`. The last write reports what goes wrong. */
  keepSaving(): void {
    this.timer = setInterval(() => void this.save().catch(() => {}), SIGN_OF_LIFE_MS);
  }

  append(paths: readonly CheckPath[]): Promise<void> {
    const path = this.pathOf(PATHS_FILE);
    return writing(path, appendFile(path, pathsLine(paths)));
  }

  /** Writes happen in turn. */
  save(): Promise<void> {
    const saved = this.saving.then(() => this.write());
    this.saving = saved.catch(() => {});
    return saved;
  }

  async end(): Promise<void> {
    clearInterval(this.timer);
    this.progress = null;
    await this.save();
    if (this.isInline) await rm(this.pathOf(PATHS_FILE), { force: true });
  }

  private get isInline(): boolean {
    const { state, paths } = this.stored.check;
    return state !== 'running' && paths.length <= MOST_INLINE_PATHS;
  }

  private pathOf(name: string): string {
    return join(this.stored.folder, name);
  }

  private async write(): Promise<void> {
    const { check } = this.stored;
    const path = this.pathOf(layouts.fabric.file);
    const content = { ...formats.fabricCheck, ...check, ...(!this.isInline && { paths: [], pathsApart: true }) };
    const [text, heading] = [`${JSON.stringify(content, null, 2)}\n`, listedCheck(check)];
    // Its time shows that the leader lives.
    await writing(path, text === this.saved ? utimes(path, new Date(), new Date()) : replaceFile(path, [text]));
    this.saved = text;
    const stamp = stampOf(await writing(path, stat(path)));
    const stored: StoredHeading = { stamp, leader: check.leader, heading, progress: this.progress };
    await writeJson(this.pathOf(HEADING_FILE), formats.fabricHeading, stored);
  }
}

function writing<Result>(path: string, work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => Promise.reject(new ProblemError(cannotWrite(path, error))));
}
