// Which cores a pattern's threads run on.

import { existsSync, readFileSync } from 'node:fs';
import { sumOf } from '../../src-shared/common/collections.ts';
import { counted } from '../../src-shared/common/units.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { parseCoreList } from '../../src-shared/rdma/choice/near-cores.ts';
import { pinnedCoresOf, threadsOf } from '../../src-shared/rdma/traffic/threads.ts';
import type { BusyThreads, PatternPlan } from '../../src-shared/wire/generated/messages.ts';
import type { Engine } from '../addon.ts';
import { errnoInWords } from '../call-errors.ts';
import type { Port } from '../connect/port.ts';
import type { Orders } from '../protocol/leader.ts';

const ONLINE_CORES = '/sys/devices/system/cpu/online';

// Not os.cpus(): it asks each core for its frequency, which can take 20 ms a core, and no heartbeat leaves meanwhile.
function coresOnHost({ inventory }: Port): number {
  const online = existsSync(ONLINE_CORES) ? parseCoreList(readFileSync(ONLINE_CORES, 'utf8')) : [];
  return Math.max(online.length, ...inventory.cores.map((core) => core + 1));
}

export interface CorePolicy {
  /** Spinning threads would be in each other's way, so an idle one must give way. */
  shareCores: boolean;
  /** Where a thread that the config does not pin is free to move. */
  cores: number[];
  warnings: Problem[];
}

function crowding(port: Port, { plan, coresTakenOnHost }: Orders, busy: BusyThreads): Problem | undefined {
  const { cores, cpuLimit = Number.POSITIVE_INFINITY } = port.inventory;
  const hostCores = coresOnHost(port);
  const pinned = plan.patterns.flatMap(pinnedCoresOf).map((core) => core % hostCores);
  const clash =
    new Set(pinned).size < pinned.length || coresTakenOnHost.some((core) => pinned.includes(core % hostCores));
  if (clash || busy.onCores > cores.length) {
    return {
      kind: 'measurement',
      code: 'cores-shared',
      message: 'has more busy threads than cores for them, so they take turns, and the figures include that wait.',
      remedy: 'Use fewer patterns or followers on this host.',
    };
  }
  if (busy.inCgroup <= cpuLimit) return undefined;
  return {
    kind: 'measurement',
    code: 'above-cpu-limit',
    message: `has ${counted(busy.inCgroup, 'busy thread')} in a cgroup whose CPU limit is ${Number(cpuLimit.toFixed(2))}, so the kernel may pause them all, and the figures include those pauses.`,
    remedy: 'Give the container or job more CPUs, or use fewer patterns or followers on this host.',
  };
}

export function corePolicyOf(port: Port, orders: Orders): CorePolicy {
  const { choice, inventory } = port;
  const { patterns } = orders.plan;
  // A leader that does not count the threads says only how many followers there are. They are taken to be alike.
  const alike = orders.followersOnHost * sumOf(patterns, threadsOf);
  const busy = orders.busyThreads ?? { onCores: alike, nearAdapter: alike, inCgroup: alike };
  const crowded = crowding(port, orders, busy);
  // The tcp device's threads sleep until there is work.
  const warnings = crowded && alike > 0 && choice.linkLayer !== 'tcp' ? [crowded] : [];
  const near = choice.nearCores ?? inventory.cores;
  // A core of its own on the far node is better for a spinning thread than half of a near one.
  const fitsNear = busy.nearAdapter <= near.length;
  const hasFreeThreads = patterns.some((pattern) => !pattern.pinning && threadsOf(pattern) > 0);
  if (!fitsNear && near.length < inventory.cores.length && hasFreeThreads) {
    warnings.push({
      kind: 'measurement',
      code: 'threads-not-near',
      message: `may use ${counted(near.length, 'core')} of NUMA node ${choice.numaNode}, whose adapters have ${busy.nearAdapter} busy threads, so those run on any node. Expect more latency and less throughput.`,
      remedy: 'Use fewer patterns, or allow more of the cores of that node.',
    });
  }
  return { shareCores: crowded !== undefined, cores: fitsNear ? near : inventory.cores, warnings };
}

export interface PlacedThreads {
  /** Those that the config pins to, and that were granted. */
  cores: number[];
  nearThreads: number;
}

export function placeThreads(
  port: Port,
  pattern: PatternPlan,
  engine: Engine,
  policy: CorePolicy,
  warn: (warning: Problem) => void,
): PlacedThreads {
  const areNear = (cores: number[]): boolean => cores.every((core) => port.choice.nearCores?.includes(core));
  const pinned = pinThreads(port, pattern, engine, warn);
  let nearThreads = 0;
  for (let thread = 0; thread < engine.threads; thread++) {
    const core = pinned[thread];
    // Always, because a thread begins with the mask of the one that made it.
    if (core === undefined ? engine.pin(thread, policy.cores) === 0 && areNear(policy.cores) : areNear([core]))
      nearThreads++;
  }
  return { cores: pinned.filter((core) => core !== undefined), nearThreads };
}

/** For each thread that the config pins, its core if that worked. */
function pinThreads(
  port: Port,
  pattern: PatternPlan,
  engine: Engine,
  warn: (warning: Problem) => void,
): (number | undefined)[] {
  const { patternId, pinning: affinity } = pattern;
  if (!affinity) return [];
  const hostCores = coresOnHost(port);
  return pinnedCoresOf(pattern).map((wanted, thread) => {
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
    if (errno === 0) return core;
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
    return undefined;
  });
}
