// A host as a campaign's commands and files see it: this computer, or one over SSH.
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import { DEFAULT_REMOTE_DIR, findRoot } from '../hosts/deploy/scripts.ts';
import { type ConnectedHost, complaintOf } from '../hosts/remote/connected-host.ts';
import { shellWord } from '../hosts/remote/host-session.ts';
import { expandHome } from '../hosts/ssh/config-files.ts';
import { cannotWrite, isFullDisk } from '../storage/files.ts';
import { dataFolder } from '../storage/paths.ts';
import { LOCAL_HOST, runLocally } from './local-command.ts';

const FOLDER_TIMEOUT_MS = 60_000;

/** `makeFolder` and `removeFolder` take a path within our own place on the host. */
export interface Machine extends Pick<ConnectedHost, 'name' | 'upload' | 'download'> {
  run: typeof runLocally;
  /** Only the user can enter it. Returns its absolute path. */
  makeFolder(path: string): Promise<string>;
  removeFolder(path: string): Promise<void>;
}

export function workFolderOf(campaignId: string): string {
  return `campaign-${campaignId}`;
}

export function localMachine(): Machine {
  const ours = (path: string) => join(dataFolder(), 'work', path);
  const copy = async (doing: string, from: string, to: string): Promise<void> => {
    try {
      await mkdir(dirname(to), { recursive: true });
      await rm(to, { force: true });
      await copyFile(expandHome(from), to);
    } catch (error) {
      const unwritten = cannotWrite(to, error);
      if (isFullDisk(unwritten)) throw new ProblemError(unwritten);
      throw new ProblemError({
        kind: 'deploy',
        code: 'copy-failed',
        host: LOCAL_HOST,
        message: `${doing} ${from} failed: ${messageOf(error)}.`,
      });
    }
  };
  return {
    name: LOCAL_HOST,
    run: runLocally,
    upload: (from, to) => copy('sending', from, to),
    download: (from, to) => copy('fetching', from, to),
    makeFolder: (path) =>
      mkdir(ours(path), { recursive: true, mode: 0o700 }).then(
        () => ours(path),
        (error: unknown) => Promise.reject(new ProblemError(cannotWrite(ours(path), error))),
      ),
    removeFolder: (path) => rm(ours(path), { recursive: true, force: true }),
  };
}

export function remoteMachine(host: ConnectedHost, remoteDir = DEFAULT_REMOTE_DIR): Machine {
  const withFolder = async (path: string, script: string, doing: string): Promise<string> => {
    const whole = `${findRoot(remoteDir)}folder=$root/${shellWord(path)}; ${script}`;
    const outcome = await host.runScript(whole, { doing, timeoutMs: FOLDER_TIMEOUT_MS });
    if (outcome.status === 0) return outcome.stdout;
    throw new ProblemError({
      kind: 'deploy',
      code: 'work-folder-failed',
      host: host.name,
      message: `${doing} failed: ${complaintOf(outcome)}`,
    });
  };
  return {
    name: host.name,
    run: (argv, { env, cwd, timeoutMs, signal }) => host.run(argv, { env, cwd, timeoutMs, signal }),
    upload: (from, to, limits) => host.upload(from, to, limits),
    download: (from, to, limits) => host.download(from, to, limits),
    makeFolder: (path) =>
      withFolder(path, 'umask 077; mkdir -p "$folder" && printf %s "$folder"', "making the commands' working folder"),
    // Hosts that share a home may be removing it at the same moment.
    removeFolder: async (path) => {
      await withFolder(
        path,
        'rm -rf "$folder" 2>/dev/null || rm -rf "$folder"',
        "removing the commands' working folder",
      );
    },
  };
}
