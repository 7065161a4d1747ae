import { setMaxListeners } from 'node:events';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { allOrProblems } from '../all-or-problems.ts';
import { type AccessOptions, remoteAccess } from '../remote-access.ts';
import { RemoteFolder } from './remote-folder.ts';
import { CLEAN_SCRIPT, DEFAULT_REMOTE_DIR } from './scripts.ts';

export interface CleanContext {
  signal: AbortSignal;
  /** `removed` is the folder, or undefined if the host had none. */
  onCleaned(host: string, removed: string | undefined): void;
  onWarning(warning: Problem): void;
}

/** Removes our folder from every host that can be reached, and then rejects for those that cannot. */
export async function cleanHosts(
  hosts: readonly HostEntry[],
  options: AccessOptions & { remoteDir?: string },
  context: CleanContext,
): Promise<void> {
  const connector = remoteAccess(options).newConnector((warning) => context.onWarning(warning));
  const close = (): void => void connector.close();
  setMaxListeners(0, context.signal);
  context.signal.addEventListener('abort', close);
  const clean = async (entry: HostEntry): Promise<void> => {
    const folder = new RemoteFolder(
      await connector.connect(entry),
      options.remoteDir ?? DEFAULT_REMOTE_DIR,
      context.signal,
    );
    const { stdout } = await folder.run('cleaning', CLEAN_SCRIPT);
    context.onCleaned(entry.name, stdout.trim() || undefined);
  };
  try {
    await allOrProblems(hosts.map(clean));
  } finally {
    context.signal.removeEventListener('abort', close);
    await connector.close();
  }
}
