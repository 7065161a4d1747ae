// Which cores a pattern's threads run on.

import { existsSync, readFileSync } from 'node:fs';
import { sumOf } from '../../src-shared/common/collections.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { parseCoreList } from '../../src-shared/rdma/choice/near-cores.ts';
import { consumesReceive } from '../../src-shared/rdma/traffic/operations.ts';
import type { Engine } from '../addon.ts';
import { errnoInWords } from '../call-errors.ts';
import type { Port } from '../connect/port.ts';
import type { PatternResources } from '../connect/provision.ts';
import { usesTwoThreads } from './engine-spec.ts';

const ONLINE_CORES = '/sys/devices/system/cpu/online';

// Not os.cpus(): it asks each core for its frequency, which can take 20 ms a core, and no heartbeat leaves meanwhile.
function coresOnHost({ inventory }: Port): number {
  const online = existsSync(ONLINE_CORES) ? parseCoreList(readFileSync(ONLINE_CORES, 'utf8')) : [];
  return Math.max(online.length, ...inventory.cores.map((core) => core + 1));
}

function threadsOf(resources: PatternResources): number {
  if (resources.ends.some(({ layout }) => layout.sendDepth > 0)) return usesTwoThreads(resources) ? 2 : 1;
  return resources.ends.some(({ layout }) => layout.peerMix.some(({ op }) => consumesReceive(op))) ? 1 : 0;
}

function wantedCores(resources: PatternResources): number[] {
  const affinity = resources.pattern.pinning;
  return affinity ? [affinity.cpuToPinPoller, affinity.cpuToPinPoster].slice(0, threadsOf(resources)) : [];
}

/** The other followers on the host are taken to be like this one. */
export function threadsOnHost(patterns: readonly PatternResources[], followersOnHost: number): number {
  return followersOnHost * sumOf(patterns, threadsOf);
}

/** Whether spinning threads would be in each other's way. `taken` are the cores that other followers here pin to. */
export function mustShareCores(
  port: Port,
  patterns: readonly PatternResources[],
  threads: number,
  taken: readonly number[],
): boolean {
  const hostCores = coresOnHost(port);
  const pinned = patterns.flatMap(wantedCores).map((core) => core % hostCores);
  const clash = new Set(pinned).size < pinned.length || taken.some((core) => pinned.includes(core % hostCores));
  return clash || threads > port.inventory.cores.length;
}

/** Returns the cores that it pinned to. */
export function placeThreads(
  port: Port,
  resources: PatternResources,
  engine: Engine,
  hostThreads: number,
  warn: (warning: Problem) => void,
): number[] {
  const { patternId, pinning: affinity } = resources.pattern;
  if (!affinity) {
    // Free to move, but only among the cores next to the adapter, if those are enough.
    const near = port.choice.nearCores?.filter((core) => port.inventory.cores.includes(core)) ?? [];
    for (let thread = 0; thread < engine.threads && hostThreads <= near.length; thread++) engine.pin(thread, near);
    return [];
  }
  const hostCores = coresOnHost(port);
  return wantedCores(resources).flatMap((wanted, thread) => {
    const core = wanted % hostCores;
    if (core !== wanted) {
      warn({
        kind: 'resources',
        code: 'core-wrapped',
        message: `has ${hostCores} cores, so pattern ${patternId} runs on core ${core} in place of core ${wanted}.`,
      });
    }
    // A process may widen its own mask, but should keep to the cores that it was started on.
    const errno = port.inventory.cores.includes(core) ? engine.pin(thread, [core]) : undefined;
    if (errno === 0) return [core];
    const why = errno === undefined ? `it may use only cores ${port.inventory.cores.join(', ')}` : errnoInWords(errno);
    const problem: Problem = {
      kind: 'resources',
      code: 'pinning-failed',
      message: `could not pin pattern ${patternId} to core ${core}: ${why}.`,
    };
    if (affinity.haltIfFailToPin)
      throw new ProblemError({
        ...problem,
        remedy: 'Choose another core, or a thread_affinity_type that is not strict.',
      });
    warn(problem);
    return [];
  });
}
