import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { type Problem, ProblemError } from '../../../src-shared/model/problem.ts';
import { allOrProblems } from '../all-or-problems.ts';
import type { RemoteAccess } from '../remote-access.ts';
import { RemoteFolder } from './remote-folder.ts';
import { AGENT_RUNS, CLEAN_SCRIPT, DEFAULT_REMOTE_DIR } from './scripts.ts';

export interface CleanContext {
  signal: AbortSignal;
  /** `removed` is the folder, or undefined if the host had none. */
  onCleaned(host: string, removed: string | undefined): void;
  onWarning(warning: Problem): void;
}

/** Removes our folder from every host that can be reached, and then rejects for those that cannot. */
export async function cleanHosts(
  hosts: readonly HostEntry[],
  access: RemoteAccess,
  remoteDir: string | undefined,
  context: CleanContext,
): Promise<void> {
  const connector = access.newConnector((warning) => context.onWarning(warning));
  const close = (): void => void connector.close();
  context.signal.addEventListener('abort', close);
  const clean = async (entry: HostEntry): Promise<void> => {
    const folder = new RemoteFolder(await connector.connect(entry), remoteDir ?? DEFAULT_REMOTE_DIR, context.signal);
    const { status, stdout } = await folder.run('cleaning', CLEAN_SCRIPT, { expected: [AGENT_RUNS] });
    if (status === AGENT_RUNS) {
      throw new ProblemError({
        kind: 'deploy',
        code: 'agent-still-runs',
        host: entry.name,
        message: 'was not cleaned, because an agent is running there, perhaps for a run from another computer.',
        remedy: 'Try again when that has ended.',
      });
    }
    context.onCleaned(entry.name, stdout.trim() || undefined);
  };
  try {
    await allOrProblems(hosts.map(clean));
  } finally {
    context.signal.removeEventListener('abort', close);
    await connector.close();
  }
}
