// 95% intervals: of a mean by Student's t, and of a difference by Welch's.
import { entryOf, sumOf } from './collections.ts';

export interface Bounds {
  low: number;
  high: number;
}

export interface Estimate {
  mean: number;
  count: number;
  /** Null for a single value, which says nothing of its spread. */
  interval: Bounds | null;
}

/** How far a figure may be from the truth: the square of its standard error, and its degrees of freedom. */
export interface Uncertainty {
  variance: number;
  freedom: number;
}

const CONFIDENCE = 0.95;
const SIMPSON_STEPS = 400;
export const MOST_TRIALS_ADVISED = 1000;
/** Standard errors to spare, with which four attempts in five succeed. */
const SPARE_ERRORS = 0.84;
const MOST_AUTOCORRELATION = 0.99;

/** With t = √ν tan θ, Student's density is proportional to cos θ to the power ν − 1. */
function areaUpTo(angle: number, freedom: number): number {
  let sum = 0;
  for (let step = 0; step <= SIMPSON_STEPS; step++) {
    // Substituting θ = angle × sin u smooths the end at π/2, where a fractional power has no derivative.
    const u = (step / SIMPSON_STEPS) * (Math.PI / 2);
    const weight = step === 0 || step === SIMPSON_STEPS ? 1 : 2 + 2 * (step % 2);
    sum += weight * Math.cos(angle * Math.sin(u)) ** (freedom - 1) * Math.cos(u);
  }
  return (sum * angle * Math.PI) / (6 * SIMPSON_STEPS);
}

/** The t within which `confidence` of Student's distribution lies. `freedom` is at least 1, and need not be whole. */
export function criticalT(freedom: number, confidence = CONFIDENCE): number {
  // Ten standard deviations out nothing is left, and stopping there keeps the steps fine for a narrow peak.
  const wanted = confidence * areaUpTo(Math.min(Math.PI / 2, 10 / Math.sqrt(freedom)), freedom);
  let angle = 0;
  // The area is concave, so Newton's method climbs to the root and never passes it.
  for (let step = 1; step > 1e-10 * angle; angle += step) {
    step = (wanted - areaUpTo(angle, freedom)) / Math.cos(angle) ** (freedom - 1);
  }
  return Math.sqrt(freedom) * Math.tan(angle);
}

export function meanOf(values: readonly number[]): number {
  return sumOf(values, (value) => value) / values.length;
}

export function medianOf(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return meanOf(sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1));
}

export const squaresAbout = (centre: number, values: readonly number[]): number =>
  sumOf(values, (value) => (value - centre) ** 2);

/** Of the mean of independent values. */
export function uncertaintyOfMean(values: readonly number[]): Uncertainty | null {
  const freedom = values.length - 1;
  return freedom < 1 ? null : { variance: squaresAbout(meanOf(values), values) / freedom / values.length, freedom };
}

/**
 * Of a figure of a whole run, from the same figure of its consecutive sections. Sections that resemble their
 * neighbours count as fewer: n (1 − r) / (1 + r), where r is their lag-1 autocorrelation, and never fewer than 2.
 */
export function uncertaintyOfSeries(whole: number, sections: readonly number[]): Uncertainty | null {
  const count = sections.length;
  if (count < 2) return null;
  const mean = meanOf(sections);
  const lagged = sumOf(sections.slice(1).entries(), ([at, value]) => (value - mean) * ((sections[at] ?? 0) - mean));
  const seen = lagged / squaresAbout(mean, sections) || 0;
  // A short series understates r by about (1 + 4r) / n.
  const r = Math.min(MOST_AUTOCORRELATION, Math.max(0, seen + (1 + 4 * seen) / count));
  const freedom = Math.max(1, (count * (1 - r)) / (1 + r) - 1);
  return { variance: squaresAbout(whole, sections) / count / freedom, freedom };
}

const criticalTs = new Map<string, number>();

/** A comparison asks for the same few again and again. */
const rememberedT = (freedom: number, confidence = CONFIDENCE): number =>
  entryOf(criticalTs, `${freedom} ${confidence}`, () => criticalT(freedom, confidence));

/** There must be at least one value. The interval is never narrower than `resolution`, a share of the mean. */
export function estimateOf(values: readonly number[], resolution = 0): Estimate {
  const mean = meanOf(values);
  const uncertainty = uncertaintyOfMean(values);
  if (!uncertainty) return { mean, count: values.length, interval: null };
  const t = rememberedT(uncertainty.freedom);
  const margin = Math.max(t * Math.sqrt(uncertainty.variance), resolution * Math.abs(mean));
  return { mean, count: values.length, interval: { low: mean - margin, high: mean + margin } };
}

/** Half the width of the interval of a difference between two independent figures. */
export function welchMargin(a: Uncertainty, b: Uncertainty, confidence?: number): number {
  const variance = a.variance + b.variance;
  if (variance === 0) return 0;
  const freedom = 1 / sumOf([a, b], (side) => (side.variance / variance) ** 2 / side.freedom);
  // Joint intervals are worked out again for each margin and each look. Rounding down only widens them.
  const rounded = freedom < 30 ? Math.max(1, Math.floor(freedom * 10) / 10) : Math.floor(freedom);
  return (confidence === undefined ? criticalT(freedom) : rememberedT(rounded, confidence)) * Math.sqrt(variance);
}

/** The confidence of each of so many intervals, at which all hold together with 95% (Bonferroni). */
export function jointConfidence(intervals: number): number {
  return 1 - (1 - CONFIDENCE) / Math.max(1, intervals);
}

/**
 * About how many trials on each side, more than `done`, make a difference's interval narrower than `gap`. `variance` is
 * that of the difference between two single trials. Null if it is more than anyone would run.
 */
export function trialsNeeded(variance: number, gap: number, confidence: number, done: number): number | null {
  const asked = (trials: number) => ((rememberedT(2 * trials - 2, confidence) + SPARE_ERRORS) / gap) ** 2 * variance;
  let trials = Math.max(done + 1, Math.floor(asked(MOST_TRIALS_ADVISED)));
  if (!(gap > 0 && trials <= MOST_TRIALS_ADVISED)) return null;
  while (asked(trials) > trials) trials++;
  return trials;
}
