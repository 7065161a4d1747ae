// Which load to try next, and what the steps so far add up to. Both follow from the steps alone, so a search resumes.

import { groupBy } from '../../../src-shared/common/collections.ts';
import type { BestLoad, SearchStep } from '../../../src-shared/model/search.ts';
import { isJudged, SEARCH_RESOLUTION } from '../../../src-shared/presentation/search-words.ts';

/** A quiet search needs fewer. Only noise spends the rest, and the last two are kept for confirming the answer. */
const [USUAL_STEPS, MOST_STEPS, CONFIRMING_STEPS] = [12, 15, 2];
/** A little under the resolution, since loads are rounded. */
const UNIT = 1 + SEARCH_RESOLUTION - 0.0015;
/** The strides of the bracketing, in units. A power of two is narrowed without waste. */
const STRIDES = { down: [64, 64, 64, 64, 256], up: [1, 8, 32, 128], upFromAGuess: [64, 128] };
/** A sender that carried its flat-out rate and no more must not be credited with a load above it. */
const FIRST_SHARE = 0.99;
/** After this many steps in a row have moved towards one end, that end is doubted. */
const ONE_SIDED_STEPS = 4;
const CURVE_SHARES = [0.5, 0.25, 0.75, 0.9];

export interface Range {
  /** Where to begin. Null begins with a closed loop, whose rate is then tried. */
  firstGbps: number | null;
  /** Below this, a step has too few operations to be judged. */
  leastGbps: number;
}

export type NextStep = Pick<SearchStep, 'purpose' | 'offeredLoadGbps'>;

interface Tally {
  gbps: number;
  steps: SearchStep[];
  /** Those that give no reason to go lower, less those that do. */
  lead: number;
}

const isSound = ({ outcome }: SearchStep): boolean => outcome === 'held' || outcome === 'too-low';
const rounded = (gbps: number): number => Number(gbps.toPrecision(4));

/** `high` is the lowest load that mostly missed, and `low` the highest below it that mostly held. */
function bracketOf(steps: readonly SearchStep[]): { tallies: Tally[]; low?: Tally; high?: Tally } {
  const steering = steps.filter(isJudged).filter(({ purpose }) => purpose !== 'curve');
  const tallies = [...groupBy(steering, (step) => step.offeredLoadGbps)]
    .map(([gbps, own]) => ({ gbps, steps: own, lead: 2 * own.filter(isSound).length - own.length }))
    .sort((a, b) => a.gbps - b.gbps);
  const high = tallies.find(({ lead }) => lead < 0);
  return { tallies, high, low: tallies.findLast(({ gbps, lead }) => lead > 0 && gbps < (high?.gbps ?? Infinity)) };
}

function stride(strides: readonly number[], taken: number): number {
  return UNIT ** (strides[Math.min(taken, strides.length - 1)] ?? 1);
}

const at = (purpose: NextStep['purpose'], gbps: number): NextStep => ({ purpose, offeredLoadGbps: rounded(gbps) });
const again = (tally: Tally | undefined): NextStep | undefined =>
  tally?.steps.length === 1 ? at('repeat', tally.gbps) : undefined;

function towardsEdge(steps: readonly SearchStep[], { firstGbps, leastGbps }: Range): NextStep | undefined {
  const { tallies, low, high } = bracketOf(steps);
  if (low && high) {
    if (high.gbps <= low.gbps * (1 + SEARCH_RESOLUTION)) return undefined;
    const latest = steps.slice(-ONE_SIDED_STEPS).filter(({ purpose }) => purpose === 'narrow');
    const sound = latest.filter(isSound).length;
    const doubted =
      latest.length < ONE_SIDED_STEPS ? undefined : sound === latest.length ? high : sound === 0 ? low : undefined;
    return again(doubted) ?? at('narrow', Math.sqrt(low.gbps * high.gbps));
  }
  if (low)
    return at('bracket', low.gbps * stride(firstGbps === null ? STRIDES.up : STRIDES.upFromAGuess, tallies.length - 1));
  if (!high || high.gbps <= rounded(leastGbps)) return undefined;
  return at('bracket', Math.max(leastGbps, high.gbps / stride(STRIDES.down, tallies.length - 1)));
}

/** A load well below the best, where the chart has no point yet. */
function forCurve(steps: readonly SearchStep[], { leastGbps }: Range): NextStep | undefined {
  const bestGbps = bestLoadOf(steps)?.offeredLoadGbps ?? 0;
  const isDrawn = (gbps: number): boolean =>
    steps.filter(isJudged).some(({ offeredLoadGbps }) => Math.abs(offeredLoadGbps - gbps) < 0.08 * bestGbps);
  const gbps = CURVE_SHARES.map((share) => share * bestGbps).find((one) => one >= leastGbps && !isDrawn(one));
  return gbps === undefined ? undefined : at('curve', gbps);
}

/** Undefined once the search is over. Each end of the last bracket is measured twice, and a third time on a tie. */
export function nextStep(all: readonly SearchStep[], range: Range): NextStep | undefined {
  const steps = all.filter((step) => isJudged(step) || step.outcome === 'measured');
  const firstGbps = range.firstGbps ?? (steps[0]?.achievedGbps && FIRST_SHARE * steps[0].achievedGbps);
  if (!firstGbps) return steps.length === 0 ? { purpose: 'flat-out', offeredLoadGbps: null } : undefined;
  const { tallies, low, high } = bracketOf(steps);
  if (tallies.length === 0) return at('bracket', Math.max(firstGbps, range.leastGbps));
  if (steps.length >= MOST_STEPS) return undefined;
  const tied = tallies.find(({ lead }) => lead === 0);
  if (tied) return at('repeat', tied.gbps);
  if (steps.length >= MOST_STEPS - CONFIRMING_STEPS) return again(low) ?? again(high);
  return (
    towardsEdge(steps, range) ??
    again(low) ??
    again(high) ??
    (steps.length < USUAL_STEPS ? forCurve(steps, range) : undefined)
  );
}

/** The highest load that held in most of its measurements, below every load that mostly did not. */
export function bestLoadOf(steps: readonly SearchStep[]): BestLoad | null {
  const { tallies, low, high } = bracketOf(steps);
  const heldIn = (tally: Tally): SearchStep[] => tally.steps.filter(({ outcome }) => outcome === 'held');
  const best = tallies.findLast((one) => low && one.gbps <= low.gbps && 2 * heldIn(one).length > one.steps.length);
  const step = best && heldIn(best).at(-1);
  if (!best || !step) return null;
  const misses = high?.steps.filter((one) => !isSound(one)) ?? [];
  const isGenerator = misses.some(({ generatorLimited }) => generatorLimited);
  const isThreshold = misses.at(-1)?.outcome === 'missed';
  return {
    offeredLoadGbps: best.gbps,
    achievedGbps: step.achievedGbps,
    totalLoadGbps: step.senders && Number((step.senders * best.gbps).toPrecision(12)),
    step: step.number,
    timesHeld: heldIn(best).length,
    timesMeasured: best.steps.length,
    missedAtGbps: high?.gbps ?? null,
    limit: !high ? 'unknown' : isGenerator ? 'generator' : isThreshold ? 'threshold' : 'path',
  };
}
