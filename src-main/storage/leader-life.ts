// Whether the leader of an unfinished run is still there.
import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import { codeOf } from './files.ts';

/** A leader touches run.json this often. That tells it from a later process with its id, and works over NFS. */
export const SIGN_OF_LIFE_MS = 5000;
const GIVEN_UP_MS = 12 * SIGN_OF_LIFE_MS;

export function isRecent(touchedMs: number): boolean {
  return Date.now() - touchedMs <= GIVEN_UP_MS;
}

export async function leaderLives(leader: RunRecord['leader'], touchedMs: number): Promise<boolean> {
  if (!leader || leader.pid <= 0 || !isRecent(touchedMs)) return false;
  if (leader.hostname !== hostname()) return true;
  try {
    process.kill(leader.pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
  const status = await readFile(`/proc/${leader.pid}/status`, 'utf8').catch(() => '');
  return !/^State:\s+Z/m.test(status);
}
