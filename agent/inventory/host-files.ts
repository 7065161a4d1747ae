import { execFile } from 'node:child_process';
import { constants } from 'node:fs';
import { access, readdir, readFile, readlink, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

const PROGRAM_TIMEOUT_MS = 1000;

/** A host's files, by their absolute paths. Each call rejects as node:fs does. */
export interface FileTree {
  read(path: string): Promise<string>;
  readBytes(path: string): Promise<Buffer>;
  list(path: string): Promise<string[]>;
  linkTarget(path: string): Promise<string>;
  realPath(path: string): Promise<string>;
  access(path: string, mode: number): Promise<void>;
  /** Resolves to the program's standard output. */
  run(path: string, args: string[]): Promise<string>;
}

export function filesUnder(root: string): FileTree {
  const limits = { timeout: PROGRAM_TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
  return {
    read: (path) => readFile(join(root, path), 'utf8'),
    readBytes: (path) => readFile(join(root, path)),
    list: (path) => readdir(join(root, path)),
    linkTarget: (path) => readlink(join(root, path)),
    realPath: (path) => realpath(join(root, path)),
    access: (path, mode) => access(join(root, path), mode),
    run: async (path, args) => (await promisify(execFile)(join(root, path), args, limits)).stdout,
  };
}

/** sysfs and procfs, where anything may be missing, and a read may hang on a stuck driver. Both give undefined. */
export class HostFiles {
  readonly #tree: FileTree;
  readonly #deadline: Promise<undefined>;

  constructor(tree: FileTree, deadline: Promise<undefined>) {
    this.#tree = tree;
    this.#deadline = deadline;
  }

  inTime<Result>(work: Promise<Result>): Promise<Result | undefined> {
    return Promise.race([work.catch(() => undefined), this.#deadline]);
  }

  async text(path: string): Promise<string | undefined> {
    return (await this.inTime(this.#tree.read(path)))?.trim() || undefined;
  }

  bytes(path: string): Promise<Buffer | undefined> {
    return this.inTime(this.#tree.readBytes(path));
  }

  /** The number that the file starts with. The kernel writes -1 for "unknown". */
  async number(path: string): Promise<number | undefined> {
    const value = Number.parseFloat((await this.text(path)) ?? '');
    return value >= 0 ? value : undefined;
  }

  async list(path: string): Promise<string[]> {
    return (await this.inTime(this.#tree.list(path))) ?? [];
  }

  linkTarget(path: string): Promise<string | undefined> {
    return this.inTime(this.#tree.linkTarget(path));
  }

  realPath(path: string): Promise<string | undefined> {
    return this.inTime(this.#tree.realPath(path));
  }

  output(path: string, args: string[]): Promise<string | undefined> {
    return this.inTime(this.#tree.run(path, args));
  }

  async allows(path: string, mode: number = constants.F_OK): Promise<boolean> {
    return (await this.inTime(this.#tree.access(path, mode).then(() => true))) ?? false;
  }
}
