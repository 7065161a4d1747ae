// Touching more memory than there is would wake the kernel's out-of-memory killer, so it is checked first.
import { formatBytes } from '../../common/units.ts';
import type { Problem } from '../../model/problem.ts';

/** What an agent holds beside its buffers. A cgroup's limit counts that too. */
const AGENT_BYTES = 64 * 2 ** 20;

/** `availableBytes` is the host's MemAvailable, and `limitBytes` that of the cgroup that the followers are in. */
export function memoryShortage(
  { bufferBytes, followers }: { bufferBytes: number; followers: number },
  { availableBytes, limitBytes }: { availableBytes?: number; limitBytes?: number },
): Problem | undefined {
  const needs = `needs ${formatBytes(bufferBytes)} for ${followers > 1 ? `the buffers of ${followers} followers` : 'buffers'}`;
  const remedy = 'Use fewer queue pairs or smaller messages. Validation needs a buffer for each outstanding operation.';
  if (availableBytes !== undefined && bufferBytes > availableBytes) {
    const message = `${needs}, and the host has ${formatBytes(availableBytes)} available.`;
    return { kind: 'resources', code: 'not-enough-memory', message, remedy };
  }
  if (limitBytes === undefined || bufferBytes + followers * AGENT_BYTES <= limitBytes) return undefined;
  return {
    kind: 'resources',
    code: 'above-memory-limit',
    message: `${needs} and about ${formatBytes(followers * AGENT_BYTES)} beside them, and its cgroup's memory limit is ${formatBytes(limitBytes)}.`,
    remedy: `Give the container or job more memory. Or: ${remedy}`,
  };
}
