// A real, small file system in a mount namespace of its own. It needs no root and changes nothing on the machine.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, ftruncateSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchFolder } from './cli.ts';
import { skipBecause } from './tools.ts';

/** For `describe.skipIf`. */
export function lacksSmallDisk(): boolean {
  const tried = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', tmpdir()], { encoding: 'utf8' });
  return skipBecause(tried.status !== 0 && `cannot mount a tmpfs in a user namespace: ${tried.error ?? tried.stderr}`);
}

/** It lasts until the test ends. Any process of this user reaches it by `path`. */
export async function smallDisk(size: string) {
  const mountPoint = scratchFolder();
  const script = 'mount -t tmpfs -o "size=$1" none "$2" && echo && exec cat';
  const holder = spawn('unshare', ['-rm', 'sh', '-c', script, 'sh', size, mountPoint]);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data', { signal: AbortSignal.timeout(30_000) });
  const path = join(`/proc/${holder.pid}/root`, mountPoint);
  const filler = join(path, 'filler');
  return {
    path,
    fill(spareBytes = 0): void {
      const [file, block] = [openSync(filler, 'w'), Buffer.alloc(2 ** 20)];
      try {
        for (;;) writeSync(file, block);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
        ftruncateSync(file, fstatSync(file).size - spareBytes);
      } finally {
        closeSync(file);
      }
    },
    free: () => rmSync(filler, { force: true }),
  };
}
