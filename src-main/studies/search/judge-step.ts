// What one run says of its load: whether every sender achieved it, whether the thresholds held, and whose fault a miss is.

import { bestOf, groupBy, leastOf } from '../../../src-shared/common/collections.ts';
import { meanOf } from '../../../src-shared/common/statistics.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import { latencyFields } from '../../../src-shared/model/runs/figures.ts';
import type { PartRecord, RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { LoadSearch, SearchStep } from '../../../src-shared/model/search.ts';
import type { Check } from '../../../src-shared/model/verdict.ts';
import { loadLabel } from '../../../src-shared/presentation/search-words.ts';
import { standingOfRun } from '../../../src-shared/presentation/standing.ts';
import { describeCheck } from '../../../src-shared/presentation/verdict-words.ts';
import { ArrivalTimeDistributionType, type TrafficPattern } from '../../../src-shared/wire/generated/messages.ts';
import type { Experiment } from '../../experiment/experiment.ts';
import { batchOf } from '../../experiment/pattern.ts';
import { findingsOfRun } from '../../findings/findings.ts';
import { verdictOn } from '../../findings/judge.ts';
import { judgedRun } from '../../findings/subjects.ts';
import { parseThreshold } from '../../findings/threshold.ts';
import { openDepthOf, patternsOf } from './loads.ts';

/** The share of its load that a sender may fall short by. Above its flat-out rate, it must prove that it can. */
const [TOLERANCE, TOLERANCE_ABOVE_FLAT_OUT] = [0.01, 0.001];
/** Wide, since thousands of senders each have their own luck. */
const CHANCE_DEVIATIONS = 5;
/** Failures that too much load can cause. If the path is dead instead, the next step says so and ends the search. */
const OF_LOAD: ReadonlySet<ProblemCode> = new Set(['traffic-stalled', 'completion-failed', 'burst-backlog']);
const RISING_WITH_LOAD = new Set<string>(['throughput', 'ops', 'worst-second', 'slowest-follower']);

type StepOutcome = Pick<SearchStep, 'outcome' | 'reason' | 'generatorLimited'>;
type StepResult = Omit<SearchStep, 'number' | 'purpose' | 'offeredLoadGbps' | 'runFolder'>;

/** One initiator of one open-loop pattern. */
interface Sender {
  part: PartRecord;
  pattern: TrafficPattern;
  offeredGbps: number;
  /** What arrived. In an incast the sinks take turns and send less, so there it is the mean of all. */
  gbps: number;
  /** The slowest sender's rate in the flat-out step, if its pattern had one. */
  surelyGbps: number;
}

function arrivedGbps({ patterns }: RunRecord, { patternId, gbps }: PartRecord): number {
  const { sent, received = 0 } = patterns.find(({ id }) => id === patternId)?.datagrams ?? {};
  return (gbps ?? 0) * (sent ? Math.min(1, received / sent) : 1);
}

function hasUnposted({ neverPosted, operations }: PartRecord, batch: number): boolean {
  return (neverPosted ?? 0) > batch + TOLERANCE * (operations ?? 0);
}

function isAchieved({ part, pattern, offeredGbps, gbps, surelyGbps }: Sender): boolean {
  const [batch, windowNs, [latency]] = [batchOf(pattern), part.windowNs ?? Infinity, part.latencies];
  const lastBatch = batch / Math.max(part.operations ?? 0, 2 * batch);
  const isAboveFlatOut = surelyGbps > 0 && offeredGbps > surelyGbps;
  const shortfall = 1 - gbps / offeredGbps;
  if (hasUnposted(part, batch)) return false;
  if (shortfall <= lastBatch + (isAboveFlatOut ? TOLERANCE_ABOVE_FLAT_OUT : TOLERANCE)) return true;
  const hasLoss = !pattern.incastTraffic && gbps < (part.gbps ?? 0);
  const isEven =
    pattern.openLoopParameters?.arrivalTimeDistributionType ===
    ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_FIXED;
  if ((isEven && part.byOperation.length <= 1 && !pattern.incastTraffic) || hasLoss) return false;
  // Fewer may have fallen due by chance. A backlog of this size would show as a wait of shortfall × window.
  const rarest = leastOf(part.byOperation.map(({ operations }) => operations ?? 0));
  const isChance = shortfall <= CHANCE_DEVIATIONS * Math.sqrt(batch / Math.max(1, rarest));
  const hasNoBacklog = offeredGbps <= surelyGbps || (latency?.p99Ns ?? Infinity) < (shortfall * windowNs) / 2;
  return isChance && hasNoBacklog && (part.neverPosted ?? 0) <= batch;
}

/** Most of its latency was a wait to be posted, though by Little's law its queue had room. */
function waitedForItsThread({ part, pattern }: Sender): boolean {
  const { dueToPost, postToCompletion, opsPerSecond, latencies } = part;
  if (!dueToPost?.p99Ns || !postToCompletion?.p99Ns || !opsPerSecond) return false;
  const inFlight = (opsPerSecond * postToCompletion.p99Ns) / 1e9;
  return dueToPost.p99Ns > (latencies[0]?.p99Ns ?? Infinity) / 2 && inFlight < openDepthOf(pattern) / 2;
}

function figuresOfStep(
  { patternIds, latencyPatternId }: LoadSearch,
  run: RunRecord,
): Omit<StepResult, keyof StepOutcome> {
  const hasFigures = run.outcome === 'passed';
  const rates = run.parts.flatMap((part) =>
    hasFigures && patternIds.includes(part.patternId) ? arrivedGbps(run, part) : [],
  );
  const [latency] = (hasFigures && run.patterns.find(({ id }) => id === latencyPatternId)?.totals?.latencies) || [];
  const latencies = Object.entries(latencyFields).flatMap(([result, field]) => {
    const ns = latency?.[field];
    return typeof ns === 'number' ? [[result, ns] as const] : [];
  });
  return {
    senders: rates.length || null,
    achievedGbps: rates.length > 0 ? meanOf(rates) : null,
    slowestGbps: rates.length > 0 ? leastOf(rates) : null,
    latenciesNs: Object.fromEntries(latencies),
    standing: standingOfRun(run),
    findings: findingsOfRun(run),
  };
}

/** It asks for more traffic, which only a higher load can give. */
function asksForMore({ threshold }: Check, risingIds: readonly number[]): boolean {
  const { result, operator, patternId } = parseThreshold(threshold);
  return (
    RISING_WITH_LOAD.has(result) && operator.startsWith('>') && (patternId === null || risingIds.includes(patternId))
  );
}

/** It is a latency, and each sender that is over its limit was kept waiting by its own thread. */
function isGeneratorsMiss({ threshold, result, limit }: Check, senders: readonly Sender[]): boolean {
  const { patternId } = parseThreshold(threshold);
  const [, field] = Object.entries(latencyFields).find(([name]) => name === result) ?? [];
  const over = senders.filter(
    ({ part }) =>
      field &&
      (patternId ?? part.patternId) === part.patternId &&
      (part.latencies[0]?.[field] ?? 0) > (limit ?? Infinity),
  );
  return over.length > 0 && over.every(waitedForItsThread);
}

function describeShortfall({ followers, patterns }: RunRecord, { part, pattern, gbps, offeredGbps }: Sender): string {
  const alias = followers.find(({ id }) => id === part.followerId)?.alias;
  const where = patterns.length > 1 ? ` in pattern ${part.patternId}` : '';
  if (gbps >= (1 - TOLERANCE) * offeredGbps && hasUnposted(part, batchOf(pattern)))
    return `${alias} never posted ${counted(part.neverPosted ?? 0, 'operation')} that fell due${where}.`;
  return `${pattern.incastTraffic ? 'The mean sender' : alias} achieved ${gbps > 0 ? `only ${loadLabel(gbps)}` : 'none'} of its ${loadLabel(offeredGbps)}${where}.`;
}

/** Of a run that passed, at a load. */
function judgeLoad(
  { patternIds, steps }: LoadSearch,
  experiment: Experiment,
  run: RunRecord,
  checks: readonly Check[],
): StepOutcome {
  const flatOut = steps.find(({ outcome }) => outcome === 'measured');
  const meanGbps = new Map(
    [...groupBy(run.parts, ({ patternId }) => patternId)].map(([id, parts]) => [
      id,
      meanOf(parts.map((part) => arrivedGbps(run, part))),
    ]),
  );
  const senders = run.parts.flatMap((part): Sender | [] => {
    const [{ offeredGbps }, [pattern]] = [part, patternsOf(experiment, [part.patternId])];
    const surelyGbps = (patternIds.includes(part.patternId) && flatOut?.slowestGbps) || 0;
    const gbps = (pattern?.incastTraffic && meanGbps.get(part.patternId)) || arrivedGbps(run, part);
    return pattern && offeredGbps ? { part, pattern, offeredGbps, gbps, surelyGbps } : [];
  });
  const missed = checks.filter(({ met }) => !met);
  const reason = missed.map(describeCheck).join(' ');
  const worst = bestOf(
    senders.filter((one) => !isAchieved(one)),
    ({ gbps, offeredGbps }) => [-gbps / offeredGbps],
  );
  if (worst) {
    // A thread that posts a whole queue and then polls it looks like one that waits for room. Flat out, the engine can tell.
    const isAtItsTop = flatOut?.generatorLimited === true && worst.surelyGbps > 0 && worst.gbps === worst.part.gbps;
    const generatorLimited = isAtItsTop || waitedForItsThread(worst);
    return { outcome: 'not-achieved', reason: `${describeShortfall(run, worst)} ${reason}`.trim(), generatorLimited };
  }
  if (missed.length === 0) return { outcome: 'held', reason: null, generatorLimited: false };
  const others = missed.filter((check) => !asksForMore(check, patternIds));
  if (others.length === 0) return { outcome: 'too-low', reason, generatorLimited: false };
  return { outcome: 'missed', reason, generatorLimited: others.every((check) => isGeneratorsMiss(check, senders)) };
}

/** `experiment` is what `run` ran. A `problem` is why the search cannot go on, though the run passed. */
export async function judgeStep(
  search: LoadSearch,
  experiment: Experiment,
  run: RunRecord,
): Promise<{ result: StepResult; checks: Check[]; problem?: Problem }> {
  const unjudged = (outcome: SearchStep['outcome'], reason: string | null, generatorLimited = false) => ({
    result: { outcome, reason, generatorLimited, ...figuresOfStep(search, run) },
    checks: [],
  });
  const isFlatOut = patternsOf(experiment, search.patternIds).every(({ openLoopParameters }) => !openLoopParameters);
  if (run.outcome !== 'passed') {
    // A queue that is deep enough can keep a whole window empty.
    if (!isFlatOut && run.problems[0]?.code === 'nothing-measured') return unjudged('not-achieved', run.cause);
    const isOfLoad = !isFlatOut && run.problems[0] && OF_LOAD.has(run.problems[0].code);
    return unjudged(run.outcome !== 'failed' ? 'interrupted' : isOfLoad ? 'broke' : 'failed', run.cause);
  }
  if (isFlatOut)
    return unjudged(
      'measured',
      null,
      run.warnings.some(({ code }) => code === 'generator-limited'),
    );
  const { checks } = await verdictOn(judgedRun(run), search.criteria);
  const judged = judgeLoad(search, experiment, run, checks);
  const unmeasured = checks.find(({ value, limit }) => value === null || limit === null);
  // Too much load can leave a figure unmeasured. One that no sound step has given never will be.
  if (unmeasured && judged.outcome !== 'not-achieved' && !search.steps.some(({ thresholdsMet }) => thresholdsMet)) {
    const message = `No load can be judged by "${unmeasured.threshold}". ${unmeasured.message}`;
    return { ...unjudged('failed', message), problem: { kind: 'input', code: 'threshold-unmeasured', message } };
  }
  return {
    result: { ...judged, thresholdsMet: checks.every(({ met }) => met), ...figuresOfStep(search, run) },
    checks,
  };
}
