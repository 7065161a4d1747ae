// Keeps a check as it goes. Paths are appended round by round, so what is written again does not grow with them.
import { appendFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import type { CheckPath, CheckProgress, FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { MOST_INLINE_PATHS } from '../../../src-shared/model/fabric/figures.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { cannotWrite, replaceFile } from '../../storage/files.ts';
import { SIGN_OF_LIFE_MS } from '../../storage/leader-life.ts';
import { jsonLine, writeJson } from '../../storage/stored-json.ts';
import { layouts } from '../store/folders.ts';
import { PATHS_FILE, pathsLine } from './paths-file.ts';
import { HEADING_FILE, listedCheck, type StoredCheck, type StoredHeading, stampOf } from './stored-check.ts';

const PATHS_A_LINE = 2048;

/** What the folder holds when a check is resumed. */
export interface EarlierCheck {
  check: FabricCheck;
  pathCount: number;
}

export class CheckWriter {
  /** For whoever follows the check from another process. */
  progress: CheckProgress | null = null;
  private saving = Promise.resolve();
  private saved = '';
  private timer: NodeJS.Timeout | undefined;

  /** `earlier` stays in the folder until the check has as many paths, or has finished. */
  constructor(
    private readonly stored: StoredCheck,
    private earlier?: EarlierCheck,
  ) {}

  /** The check as it is stored. */
  get kept(): FabricCheck {
    const { check } = this.stored;
    if (!this.earlier) return check;
    const { state, leader, endedAt } = check;
    const { verdict, problems } = this.earlier.check;
    return {
      ...this.earlier.check,
      state,
      leader,
      endedAt,
      verdict: state === 'running' ? null : verdict,
      problems: mergeProblems([...check.problems, ...problems]),
    };
  }

  /** With these paths, whatever the folder held before. */
  async begin(paths: readonly CheckPath[] = []): Promise<void> {
    const path = this.pathOf(PATHS_FILE);
    await writing(path, replaceFile(path, linesOf(paths)));
    this.earlier = undefined;
    await this.save();
  }

  /** Until `end`. The last write reports what goes wrong. */
  keepSaving(): void {
    this.timer = setInterval(() => void this.save().catch(() => {}), SIGN_OF_LIFE_MS);
  }

  async append(paths: readonly CheckPath[]): Promise<void> {
    const [path, all] = [this.pathOf(PATHS_FILE), this.stored.check.paths];
    if (!this.earlier) await writing(path, appendFile(path, pathsLine(paths)));
    else if (all.length >= this.earlier.pathCount) await this.begin(all);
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
    const { state, paths } = this.stored.check;
    await (this.earlier && state === 'finished' ? this.begin(paths) : this.save());
    if (this.isInline) await rm(this.pathOf(PATHS_FILE), { force: true });
  }

  private get isInline(): boolean {
    if (this.earlier) return !this.earlier.check.pathsApart;
    const { state, paths } = this.stored.check;
    return state !== 'running' && paths.length <= MOST_INLINE_PATHS;
  }

  private pathOf(name: string): string {
    return join(this.stored.folder, name);
  }

  private async write(): Promise<void> {
    const check = this.kept;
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

function* linesOf(paths: readonly CheckPath[]): Generator<string> {
  yield jsonLine(formats.fabricPaths);
  for (let first = 0; first < paths.length; first += PATHS_A_LINE)
    yield pathsLine(paths.slice(first, first + PATHS_A_LINE));
}

function writing<Result>(path: string, work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => Promise.reject(new ProblemError(cannotWrite(path, error))));
}
