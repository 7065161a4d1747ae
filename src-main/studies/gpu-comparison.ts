// A step of a study: sends the same traffic from GPU memory and from host memory, and judges each GPU's path by the two.
import { entryOf, groupBy } from '../../src-shared/common/collections.ts';
import { nsToDuration } from '../../src-shared/common/duration.ts';
import { medianOf } from '../../src-shared/common/statistics.ts';
import { formatGbps } from '../../src-shared/common/units.ts';
import type { Finding } from '../../src-shared/model/finding.ts';
import { describeProblem, type Problem, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import { operationMix } from '../../src-shared/rdma/traffic/operations.ts';
import { type Experiment, MemoryKind, type TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import { usesGpu } from '../experiment/memory.ts';
import type { RunEnding } from '../leader/run-events.ts';
import type { RunContext } from '../results/record/recorded-run.ts';
import type { GpuEnd, Measured } from '../session/measured.ts';
import type { Measurement } from '../session/session.ts';
import { ask, type Study } from './study.ts';

export const SLOW_SHARE = 0.8;
/** Figures of one path agree if the lower is at least this share of the higher. */
export const AGREEING_SHARE = 0.9;
/** Below this a GPU's figure is lower even on a sound path, since each access takes longer. */
const SMALLEST_MESSAGE_BYTES = 32 * 1024;
const [BUFFER_NS, WINDOW_NS] = [0.1e9, 1e9];
const KNOWN_CAUSES = new Set(['gpu-acs', 'gpu-iommu', 'gpu-far', 'gpu-link-narrow']);
const LOOK_FOR_CAUSE =
  'The usual causes are ACS on the PCIe switch, which only root can see, an IOMMU that translates, and a GPU far from its adapter.';

export interface GpuFinding extends Finding {
  end: GpuEnd;
  /** Of its worst pattern and direction. `isOwn` says that no peer's GPU had a part in `gbps`. */
  figures?: { gbps: number; hostGbps: number; isOwn: boolean };
}

/** Copies for validation, a set pace and ranks that wait for each other would all hide what the path can carry. */
export function suitsGpuComparison({ memory, trafficPatterns }: Experiment): boolean {
  const suits = (pattern: TrafficPattern): boolean => {
    const { explicitTraffic, bandwidthTraffic, shapedTraffic, trafficCharacteristics: traffic } = pattern;
    const streams = Boolean(explicitTraffic ?? bandwidthTraffic ?? (shapedTraffic && !shapedTraffic.pingPong));
    const window = pattern.closedLoopMaxOutstanding ?? pattern.outstandingPerQp;
    const isLarge = traffic && operationMix(traffic).every(({ sizeBytes }) => sizeBytes >= SMALLEST_MESSAGE_BYTES);
    return (
      streams &&
      window !== undefined &&
      window !== 1 &&
      Boolean(isLarge) &&
      !pattern.validateOpBuffers &&
      !pattern.populateOpBuffers
    );
  };
  return usesGpu(memory) && trafficPatterns.every(suits);
}

function brief(pattern: TrafficPattern): TrafficPattern {
  const { bandwidthTraffic, shapedTraffic, trafficCharacteristics: traffic } = pattern;
  return {
    ...pattern,
    ...(bandwidthTraffic && { bandwidthTraffic: { ...bandwidthTraffic, iterations: 0 } }),
    ...(shapedTraffic && { shapedTraffic: { ...shapedTraffic, iterations: 0 } }),
    metricsCollection: null,
    trafficCharacteristics: traffic && {
      ...traffic,
      delayTime: null,
      bufferTime: nsToDuration(BUFFER_NS),
      experimentTime: nsToDuration(WINDOW_NS),
      // So that flows collide in the fabric alike each time.
      firstFlowLabel: traffic.firstFlowLabel || 1,
      maxOpsToInitiate: 0,
      requiredCompletionsForSuccess: 0,
    },
  };
}

/** Makes one measurement, and throws if it fails. */
export type Measure = (measurement: Measurement) => Study<Measured>;

async function* measureOrThrow(measurement: Measurement): Study<Measured> {
  const measured = yield* ask('measure', measurement);
  const [problem] = measured.problems;
  if (problem) throw new ProblemError(problem);
  return measured;
}

/** With the buffers of `inHost` moved to host memory, or with everyone's. */
function withMemory(measurement: Measurement, inHost: readonly number[] | 'all'): Measurement {
  const { memory: given, trafficPatterns } = measurement.experiment;
  const moved = inHost === 'all' ? [] : inHost.map((followerId) => ({ followerId, kind: MemoryKind.MEMORY_HOST }));
  const memory = given && inHost !== 'all' ? { ...given, followers: [...moved, ...given.followers] } : null;
  const experiment = { ...measurement.experiment, memory, trafficPatterns: trafficPatterns.map(brief) };
  return { ...measurement, experiment, probes: undefined, isUnrecorded: true, perTarget: true };
}

/** All that one follower initiates in one pattern, or all that it is the target of. */
interface Traffic {
  key: string;
  followerId: number;
  role: 'initiator' | 'target';
  peerIds: number[];
  gbps: number;
}

type Rates = (traffic: Traffic) => number;

function trafficIn({ parts }: Measured): Map<string, Traffic> {
  const all = new Map<string, Traffic>();
  for (const { followerId: initiator, patternId, windowNs, targets = [] } of parts) {
    for (const { followerId: target, bytes } of targets) {
      for (const [role, followerId, peerId] of [
        ['initiator', initiator, target],
        ['target', target, initiator],
      ] as const) {
        const key = `${followerId}/${patternId}/${role}`;
        const own = entryOf(all, key, (): Traffic => ({ key, followerId, role, peerIds: [], gbps: 0 }));
        own.peerIds.push(peerId);
        own.gbps += (8 * bytes) / windowNs;
      }
    }
  }
  return all;
}

function ratesIn(measured: Measured): Rates {
  const all = trafficIn(measured);
  return ({ key }) => all.get(key)?.gbps ?? 0;
}

/** A bad second must not lower the bar, nor raise it for the flows that it made room for. */
async function* controlOf(traffic: readonly Traffic[], measure: () => Study<Measured>): Study<Rates> {
  const taken = [ratesIn(yield* measure()), ratesIn(yield* measure())];
  const figuresOf = (one: Traffic): number[] => taken.map((rate) => rate(one));
  const disagrees = (figures: number[]): boolean => Math.min(...figures) < AGREEING_SHARE * Math.max(...figures);
  if (traffic.map(figuresOf).some(disagrees)) taken.push(ratesIn(yield* measure()));
  return (one) => medianOf(figuresOf(one));
}

/**
 * One finding for each follower whose buffers are in a GPU. It takes three measurements of about a second, and up to six
 * more to confirm a slow path and tell which end is at fault. If one fails, it throws that problem.
 */
export async function* compareWithHostMemory(
  measurement: Measurement,
  make: Measure = measureOrThrow,
): Study<GpuFinding[]> {
  const measure = (inHost: readonly number[] | 'all') => make(withMemory(measurement, inHost));
  const onGpu = yield* measure([]);
  const traffic = [...trafficIn(onGpu).values()];
  const hostRate = yield* controlOf(traffic, () => measure('all'));
  const isSlow = (one: Traffic, rate: Rates): boolean => rate(one) < SLOW_SHARE * hostRate(one);
  /** One bad second accuses nobody. */
  async function* confirmed(inHost: readonly number[], measured?: Measured): Study<Rates> {
    const first = ratesIn(measured ?? (yield* measure(inHost)));
    if (!traffic.some((one) => isSlow(one, first))) return first;
    const second = ratesIn(yield* measure(inHost));
    return (one) => Math.max(first(one), second(one));
  }
  const gpuRate = yield* confirmed([], onGpu);
  const idsOf = (role: Traffic['role']) => new Set(traffic.flatMap((one) => (one.role === role ? one.followerId : [])));
  const [initiators, targets] = [idsOf('initiator'), idsOf('target')];
  const canSplit = traffic.some((one) => isSlow(one, gpuRate)) && ![...targets].some((id) => initiators.has(id));
  const sides = canSplit && { initiator: yield* confirmed([...targets]), target: yield* confirmed([...initiators]) };
  const inGpus = new Set(onGpu.gpuEnds?.map(({ followerId }) => followerId));
  const trafficAt = groupBy(traffic, ({ followerId }) => followerId);
  const causesAt = groupBy(
    onGpu.warnings.filter(({ code }) => KNOWN_CAUSES.has(code)),
    ({ followerId }) => followerId,
  );

  return (onGpu.gpuEnds ?? []).map((end): GpuFinding => {
    const { followerId, host, device, gpu } = end;
    const views = (trafficAt.get(followerId) ?? []).map((one) => {
      const isSplit = sides && isSlow(one, gpuRate) && (isSlow(one, sides.initiator) || isSlow(one, sides.target));
      const rate = isSplit ? sides[one.role] : gpuRate;
      return { gbps: rate(one), hostGbps: hostRate(one), isOwn: isSplit || !one.peerIds.some((id) => inGpus.has(id)) };
    });
    const measured = views
      .filter(({ hostGbps }) => hostGbps > 0)
      .sort((a, b) => a.gbps / a.hostGbps - b.gbps / b.hostGbps);
    const [worst] = measured;
    const about = { end, subject: { host, device }, remedy: null, evidence: [], figures: worst };
    if (!worst)
      return {
        ...about,
        code: 'gpu-not-compared',
        status: 'untested',
        message: `moved no data to compare GPU ${gpu} by.`,
      };
    const share = worst.gbps / worst.hostGbps;
    const figures = `${formatGbps(worst.gbps)} with GPU ${gpu}, which is ${Math.floor(100 * share)}% of the ${formatGbps(worst.hostGbps)} that the same path carries with host memory`;
    if (share >= SLOW_SHARE)
      return { ...about, code: 'gpu-path-sound', status: 'pass', message: `carries ${figures}.` };
    const causes = causesAt.get(followerId) ?? [];
    return {
      ...about,
      code: 'gpu-path-slow',
      status: 'fail',
      message: `carries only ${figures}.${worst.isOwn ? '' : " The fault may be with a peer's GPU."}`,
      remedy: causes[0]?.remedy ?? LOOK_FOR_CAUSE,
      evidence: causes.map(({ message }) => message),
    };
  });
}

/** Measures a kept run. If it suits the comparison, that follows, and what it finds joins the run's warnings. */
export async function* measureAndCompare(measurement: Measurement, run: RunContext): Study<RunEnding> {
  const ending = yield* ask('measure', measurement);
  if (ending.outcome !== 'passed' || !suitsGpuComparison(measurement.experiment)) return ending;
  const warn = (warning: Omit<Problem, 'kind'>): void =>
    run.onEvent({ type: 'warning', warning: { kind: 'measurement', ...warning } });
  try {
    for (const { status, code, message, remedy, end } of yield* compareWithHostMemory(measurement))
      if (status !== 'pass')
        warn({ code, message, remedy: remedy ?? undefined, host: end.alias, followerId: end.followerId });
  } catch (error) {
    warn({
      code: 'gpu-not-compared',
      message: `GPU memory was not compared with host memory: ${describeProblem(problemsOf(error)[0])}`,
    });
  }
  return ending;
}
