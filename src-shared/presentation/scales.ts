// Axes that end on round numbers.
import { tickStep, ticks } from 'd3-array';

export interface Scale {
  ticks: number[];
  /** From 0 at the axis's start to 1 at its end. */
  shareOf(value: number): number;
}

const ROUND_FACTORS = [1, 2, 5];
const WANTED_STEPS = 4;

/** From zero, so that a small change does not look like a large one. */
export function linearScale(most: number, leastStep = 0): Scale {
  const step = Math.max(tickStep(0, most > 0 ? most : 1, WANTED_STEPS), leastStep);
  const steps = Math.max(1, Math.ceil(most / step));
  const end = Number((steps * step).toPrecision(12));
  return { ticks: ticks(0, end, steps), shareOf: (value) => value / end };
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
