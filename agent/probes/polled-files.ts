// sysfs and procfs files that are read again and again. A driver may take milliseconds over one, or never answer.
import { close, open, read } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { FileTree } from '../inventory/host-files.ts';
import type { HostSource } from '../inventory/take-inventory.ts';

const [openFile, readAt] = [promisify(open), promisify(read)];
const STUCK_MS = 1500;

// One read at a time in the whole agent, so that a stuck driver holds only one of the threads that set-up
// and harvests also need. That also lets them share a buffer.
const buffer = Buffer.alloc(64 * 1024);
let turn: Promise<unknown> = Promise.resolve();
let isStuck = false;

/** Gives undefined if the work fails or hangs, and at once while earlier work still hangs. */
export function inTurn<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
  const attempt = (resolve: (result: Result | undefined) => void): void => {
    if (isStuck) return resolve(undefined);
    const timer = setTimeout(() => {
      isStuck = true;
      resolve(undefined);
    }, STUCK_MS);
    const settle = (result: Result | undefined): void => {
      clearTimeout(timer);
      isStuck = false;
      resolve(result);
    };
    work().then(settle, () => settle(undefined));
  };
  const result = turn.then(() => new Promise(attempt));
  turn = result;
  return result;
}

/** Files stay open, because opening and closing cost three times what the read does. */
export class PolledFiles {
  private readonly root: string;
  private readonly tree: FileTree | undefined;
  private readonly descriptors = new Map<string, number>();
  private isClosed = false;

  constructor({ root, tree }: HostSource) {
    this.root = root;
    this.tree = tree;
  }

  text(path: string): Promise<string | undefined> {
    return inTurn(async () => {
      let isSound = false;
      try {
        const text = await (this.tree?.read(path) ?? this.readWhole(path));
        isSound = true;
        return text.trim();
      } finally {
        if (!isSound || this.isClosed) this.forget(path);
      }
    });
  }

  async number(path: string): Promise<number | undefined> {
    const text = (await this.text(path)) ?? '';
    return /^-?\d+$/.test(text) ? Number(text) : undefined;
  }

  async list(path: string): Promise<string[]> {
    return (await inTurn(() => this.tree?.list(path) ?? readdir(join(this.root, path))))?.sort() ?? [];
  }

  close(): void {
    this.isClosed = true;
    void turn.then(() => this.descriptors.forEach((_descriptor, path) => this.forget(path)));
  }

  private async readWhole(path: string): Promise<string> {
    const descriptor = this.descriptors.get(path) ?? (await openFile(join(this.root, path), 'r'));
    this.descriptors.set(path, descriptor);
    for (let text = ''; ; ) {
      const { bytesRead } = await readAt(descriptor, buffer, 0, buffer.length, text.length);
      text += buffer.toString('latin1', 0, bytesRead);
      // sysfs gives all at once, and procfs a page at a time.
      if (bytesRead === 0 || path.startsWith('/sys/')) return text;
    }
  }

  private forget(path: string): void {
    const descriptor = this.descriptors.get(path);
    if (descriptor !== undefined) close(descriptor, () => {});
    this.descriptors.delete(path);
  }
}
