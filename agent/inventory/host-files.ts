import { constants } from 'node:fs';
import { access, readdir, readFile, readlink, realpath } from 'node:fs/promises';
import { join } from 'node:path';

/** sysfs and procfs, where anything may be missing, and a read may hang on a stuck driver. Both give undefined. */
export class HostFiles {
  readonly #root: string;
  readonly #deadline: Promise<undefined>;

  constructor(root: string, deadline: Promise<undefined>) {
    this.#root = root;
    this.#deadline = deadline;
  }

  locate(path: string): string {
    return join(this.#root, path);
  }

  inTime<Result>(work: Promise<Result>): Promise<Result | undefined> {
    return Promise.race([work.catch(() => undefined), this.#deadline]);
  }

  async text(path: string): Promise<string | undefined> {
    return (await this.inTime(readFile(this.locate(path), 'utf8')))?.trim() || undefined;
  }

  /** The number that the file starts with. The kernel writes -1 for "unknown". */
  async number(path: string): Promise<number | undefined> {
    const value = Number.parseFloat((await this.text(path)) ?? '');
    return value >= 0 ? value : undefined;
  }

  async list(path: string): Promise<string[]> {
    return (await this.inTime(readdir(this.locate(path)))) ?? [];
  }

  linkTarget(path: string): Promise<string | undefined> {
    return this.inTime(readlink(this.locate(path)));
  }

  realPath(path: string): Promise<string | undefined> {
    return this.inTime(realpath(this.locate(path)));
  }

  async allows(path: string, mode: number = constants.F_OK): Promise<boolean> {
    return (await this.inTime(access(this.locate(path), mode).then(() => true))) ?? false;
  }
}
