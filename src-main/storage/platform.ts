// What differs between Linux, macOS and Windows. The platform is a parameter, so that each can be tested on any.
import { rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { inputError } from '../../src-shared/model/problem.ts';

const SHARING_VIOLATIONS = ['EPERM', 'EACCES', 'EBUSY'];
const RETRY_DELAYS_MS = [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560];
const PLATFORM_NAMES: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macOS', win32: 'Windows' };

export function canRunFollowers(platform = process.platform): boolean {
  return platform === 'linux';
}

/** `what` is the subject of a sentence, such as "--slurm". */
export function refuseUnlessLinux(what: string, platform = process.platform): void {
  if (canRunFollowers(platform)) return;
  throw inputError(
    `${what} needs Linux, and this computer runs ${PLATFORM_NAMES[platform] ?? platform}.`,
    'It can lead Linux hosts over SSH: name them with --hosts, or on the Hosts screen.',
    'needs-linux',
  );
}

/** Windows refuses to replace or move a file that a reader or a virus scanner has open, which is seldom for long. */
export async function onceFileIsFree<Result>(
  work: () => Promise<Result>,
  platform = process.platform,
  delaysMs: readonly number[] = RETRY_DELAYS_MS,
): Promise<Result> {
  for (const delayMs of platform === 'win32' ? delaysMs : []) {
    try {
      return await work();
    } catch (error) {
      if (!SHARING_VIOLATIONS.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      await sleep(delayMs);
    }
  }
  return work();
}

export function moveIntoPlace(from: string, to: string): Promise<void> {
  return onceFileIsFree(() => rename(from, to));
}

/** A Linux file's name as this computer can keep it. On Windows, `a:b` would be a hidden stream of the file `a`. */
export function keepableName(name: string, platform = process.platform): string {
  if (platform !== 'win32') return name;
  const forbidden = /[<>:"/\\|?*%\p{Cc}]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))./giu;
  return name.replace(forbidden, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/** The permissions that a file of this computer gets on a host. Windows has none to copy, and it may be a script. */
export function modeOnHost(mode: number, platform = process.platform): number {
  return platform === 'win32' ? 0o700 : mode & 0o777;
}
