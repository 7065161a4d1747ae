// A step of a study: sends the same traffic from GPU memory and from host memory, and judges each GPU's path by the two.
import { groupBy } from '../../src-shared/common/collections.ts';
import { nsToDuration } from '../../src-shared/common/duration.ts';
import { formatGbps } from '../../src-shared/common/units.ts';
import type { Finding } from '../../src-shared/model/finding.ts';
import { describeProblem, type Problem, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import { operationMix } from '../../src-shared/rdma/traffic/operations.ts';
import { type Experiment, MemoryKind, type TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import { usesGpu } from '../experiment/memory.ts';
import type { RunEnding } from '../leader/run-events.ts';
import type { RunContext } from '../results/record/recorded-run.ts';
import type { GpuEnd, Measured, MeasuredPart } from '../session/measured.ts';
import type { Measurement } from '../session/session.ts';
import { ask, type Study } from './study.ts';

export const SLOW_SHARE = 0.8;
/** Below this a GPU's figure is lower even on a sound path, since each access takes longer. */
const SMALLEST_MESSAGE_BYTES = 32 * 1024;
const [BUFFER_NS, WINDOW_NS] = [0.1e9, 1e9];
const KNOWN_CAUSES = new Set(['gpu-acs', 'gpu-iommu', 'gpu-far', 'gpu-link-narrow']);
const LOOK_FOR_CAUSE =
  'The usual causes are ACS on the PCIe switch, which only root can see, an IOMMU that translates, and a GPU far from its adapter.';

export interface GpuFinding extends Finding {
  end: GpuEnd;
  /** Of its worst flow. `isOwn` says that no peer's GPU had a part in `gbps`. */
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
  return { ...measurement, experiment, probes: undefined, isUnrecorded: true };
}

const keyOf = ({ followerId, patternId }: MeasuredPart): string => `${followerId}/${patternId}`;
const endsOf = ({ followerId, peerIds = [] }: MeasuredPart): number[] => [followerId, ...peerIds];

function ratesIn({ parts }: Measured): (part: MeasuredPart) => number {
  const rates = new Map(parts.map((part) => [keyOf(part), (8 * part.bytes) / part.windowNs]));
  return (part) => rates.get(keyOf(part)) ?? 0;
}

/**
 * One finding for each follower whose buffers are in a GPU. It takes two measurements of about a second, and three more
 * to confirm a slow path and tell which end is at fault. If one fails, it throws that problem.
 */
export async function* compareWithHostMemory(
  measurement: Measurement,
  make: Measure = measureOrThrow,
): Study<GpuFinding[]> {
  const measure = (inHost: readonly number[] | 'all') => make(withMemory(measurement, inHost));
  const onGpu = yield* measure([]);
  const hostRate = ratesIn(yield* measure('all'));
  let gpuRate = ratesIn(onGpu);
  const isSlow = (part: MeasuredPart, rate = gpuRate): boolean => rate(part) < SLOW_SHARE * hostRate(part);
  if (onGpu.parts.some((part) => isSlow(part))) {
    // One bad second accuses nobody.
    const [first, second] = [gpuRate, ratesIn(yield* measure([]))];
    gpuRate = (part) => Math.max(first(part), second(part));
  }
  const initiators = new Set(onGpu.parts.map(({ followerId }) => followerId));
  const targets = new Set(onGpu.parts.flatMap(({ peerIds = [] }) => peerIds));
  const canSplit = onGpu.parts.some((part) => isSlow(part)) && ![...targets].some((id) => initiators.has(id));
  const sides = canSplit && {
    initiator: ratesIn(yield* measure([...targets])),
    target: ratesIn(yield* measure([...initiators])),
  };
  const inGpus = new Set(onGpu.gpuEnds?.map(({ followerId }) => followerId));
  const involved = onGpu.parts.flatMap((part) => endsOf(part).map((id) => ({ id, part })));
  const partsAt = groupBy(involved, ({ id }) => id);
  const causesAt = groupBy(
    onGpu.warnings.filter(({ code }) => KNOWN_CAUSES.has(code)),
    ({ followerId }) => followerId,
  );

  return (onGpu.gpuEnds ?? []).map((end): GpuFinding => {
    const { followerId, host, device, gpu } = end;
    const views = (partsAt.get(followerId) ?? []).map(({ part }) => {
      const isInitiator = part.followerId === followerId;
      const isSplit = sides && isSlow(part) && (isSlow(part, sides.initiator) || isSlow(part, sides.target));
      const rate = isSplit ? sides[isInitiator ? 'initiator' : 'target'] : gpuRate;
      const isOwn = isSplit
        ? isInitiator || part.peerIds?.length === 1
        : endsOf(part).every((id) => id === followerId || !inGpus.has(id));
      return { gbps: rate(part), hostGbps: hostRate(part), isOwn };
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
