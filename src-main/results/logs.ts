import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { entryOf } from '../../src-shared/common/collections.ts';
import { cannotRead, codeOf } from '../storage/files.ts';
import type { FolderWriter } from './record/folder-writer.ts';
import { runFiles } from './run-folder.ts';

// Of a longer log, the start and the end are kept. In characters.
const HEAD_LENGTH = 1024 * 1024;
const TAIL_LENGTH = 32 * 1024;
const SUFFIX = '.log';

/** A name that is safe on every system and differs for different logs. A safe name stays as it is. */
function pathOf(name: string): string {
  const isSafe = /^\w[\w.-]{0,99}$/.test(name) && !/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name);
  const stem = name.slice(0, 80).replace(/\W/g, '_');
  const safe = isSafe ? name : `${stem}_${createHash('sha256').update(name).digest('hex').slice(0, 6)}`;
  return join(runFiles.logs, safe + SUFFIX);
}

export class LogWriter {
  private readonly logs = new Map<string, { length: number; tail: string }>();

  constructor(private readonly writer: FolderWriter) {}

  add(name: string, text: string): void {
    const log = entryOf(this.logs, name, () => ({ length: 0, tail: '' }));
    const room = Math.max(0, HEAD_LENGTH - log.length);
    if (room > 0) this.writer.append(pathOf(name), text.slice(0, room));
    log.tail = (log.tail + text.slice(room)).slice(-TAIL_LENGTH);
    log.length += text.length;
  }

  close(): void {
    for (const [name, { length, tail }] of this.logs) {
      const dropped = length - HEAD_LENGTH - tail.length;
      if (dropped > 0) this.writer.append(pathOf(name), `\n[${dropped} characters left out]\n`);
      if (tail !== '') this.writer.append(pathOf(name), tail);
    }
  }
}

/** The names of the logs in a run's folder. A follower that printed nothing has none. */
export async function listLogs(folder: string): Promise<string[]> {
  const files = await readdir(join(folder, runFiles.logs)).catch(() => []);
  return files.filter((file) => file.endsWith(SUFFIX)).map((file) => file.slice(0, -SUFFIX.length));
}

/** By a name from `listLogs`, or a follower's alias. Empty if it printed nothing. */
export async function readLog(folder: string, name: string): Promise<string> {
  const path = join(folder, pathOf(name));
  return readFile(path, 'utf8').catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return '';
    throw cannotRead(path, error);
  });
}
