// Axes that end on round numbers.

export interface Scale {
  ticks: number[];
  /** From 0 at the axis's start to 1 at its end. */
  shareOf(value: number): number;
}

const ROUND_FACTORS = [1, 2, 5];
const WANTED_STEPS = 6;

/** From zero, so that a small change does not look like a large one. */
export function linearScale(most: number, leastStep = 0): Scale {
  const rough = Math.max((most > 0 ? most : 1) / WANTED_STEPS, leastStep);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * (ROUND_FACTORS.find((factor) => factor * decade >= rough) ?? 10);
  const steps = Math.max(1, Math.ceil(most / step));
  return {
    ticks: Array.from({ length: steps + 1 }, (_, index) => Number((index * step).toPrecision(12))),
    shareOf: (value) => value / (steps * step),
  };
}

/** What is under 1 is drawn at 1. */
export function logScale(least: number, most: number): Scale {
  const [low, high] = [Math.max(1, least), Math.max(1, most)];
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 2 }, (_, index) => 10 ** (first + index));
  const round =
    high / low > 200 ? decades : decades.flatMap((decade) => ROUND_FACTORS.map((factor) => factor * decade));
  const from = round.findLast((tick) => tick <= low) ?? low;
  const to = round.find((tick) => tick >= high && tick > from) ?? high;
  return {
    ticks: round.filter((tick) => tick >= from && tick <= to),
    shareOf: (value) => Math.log(Math.max(1, value) / from) / Math.log(to / from),
  };
}
