import { setMaxListeners } from 'node:events';
import type { HostEntry } from '../../src-shared/model/hosts/host-list.ts';
import { type CleanContext, cleanHosts } from '../hosts/deploy/clean.ts';
import { type AccessOptions, remoteAccess } from '../hosts/remote-access.ts';
import { claimHosts } from './host-claims.ts';

/** Cleans none while a run has any of them, since hosts may share the folder. No run starts on them meanwhile. */
export async function cleanIdleHosts(
  hosts: readonly HostEntry[],
  options: AccessOptions & { remoteDir?: string },
  context: CleanContext,
): Promise<void> {
  const { signal } = context;
  const access = remoteAccess(options);
  setMaxListeners(0, signal);
  // One with no route is left for the cleaning to report.
  const located = await Promise.all(hosts.map((host) => access.locate(host, signal).catch(() => [])));
  const claim = await claimHosts(located.flat(), {
    signal,
    purpose: 'a cleaning',
    refusal: 'Nothing was cleaned',
    onEvent: (event) => event.type === 'warning' && context.onWarning(event.warning),
  });
  try {
    await cleanHosts(hosts, access, options.remoteDir, context);
  } finally {
    await claim.release();
  }
}
