// Settles one outlier: measures the suspected path and a sound one in turn, each alone, until they clearly differ or do not.

import { groupBy, sumOf } from '../../../../src-shared/common/collections.ts';
import { criticalT, meanOf, medianOf, squaresAbout } from '../../../../src-shared/common/statistics.ts';
import type { Direction, Metric, Reading, Retest } from '../../../../src-shared/model/fabric/check.ts';
import { figureOf, keyOf } from '../../../../src-shared/model/fabric/figures.ts';
import { scoreOf } from './survey.ts';

export interface Question extends Direction {
  metric: Metric;
}

/** Work that asks for paths to be measured alone. The answer is undefined where that could not be done. */
export type Inquiry<Result> = Generator<Question, Result, Reading | undefined>;

const MOST_TURNS = 8;
/** Chance makes the suspect look this much slower once in 500, and this much faster as often. */
const CONFIDENCE = 1 - 2 / 500;

export interface Outlier {
  metric: Metric;
  /** The least shortfall, in score, that is worth an accusation. */
  margin: number;
  /** The score of a sound path in the rounds, and its standard deviation. */
  typical: number;
  noise: number;
  /** Taken in turn, like the next. */
  suspects: readonly Direction[];
  controls: readonly Direction[];
}

export interface RetestResult {
  outcome: 'confirmed' | 'cleared' | 'open';
  retests: Retest[];
}

export function* retestOutlier({ metric, margin, typical, noise, suspects, controls }: Outlier): Inquiry<RetestResult> {
  const retests: Retest[] = [];
  const scores = (some: readonly Retest[]): number[] => some.map((one) => scoreOf(figureOf(one, metric) ?? 0, metric));
  let gap = 0;
  for (let turn = 0; turn < MOST_TURNS; turn++) {
    for (const [role, paths] of [
      ['suspect', suspects],
      ['control', controls],
    ] as const) {
      const path = paths[turn % paths.length];
      const reading = path && (yield { ...path, metric });
      if (!path || !reading || figureOf(reading, metric) === null) return { outcome: 'open', retests };
      retests.push({ from: path.from, to: path.to, role, ...reading });
    }
    const suspected = retests.filter(({ role }) => role === 'suspect');
    const own = scores(suspected);
    const sound = scores(retests.filter(({ role }) => role === 'control'));
    const turns = turn + 1;
    gap = meanOf(sound) - meanOf(own);
    if (meanOf(own) > Math.max(typical, meanOf(sound)) - margin / 2) return { outcome: 'cleared', retests };
    // Fewer than three turns prove nothing.
    if (turns < 3) continue;
    // Controls that happen to be unusually fast paths are no evidence against an ordinary one.
    if (Math.min(gap, typical - meanOf(own)) < margin / 2) return { outcome: 'cleared', retests };
    const freedom = 2 * turns - 2;
    // A few retests can agree by luck, so they are never taken to be steadier than the rounds.
    const variance = Math.max(noise ** 2, sumOf([own, sound], (side) => squaresAbout(meanOf(side), side)) / freedom);
    const standardError = Math.sqrt((2 * variance) / turns);
    const withEveryPartner = [...groupBy(suspected, keyOf).values()].every(
      (same) => meanOf(scores(same)) < meanOf(sound) - gap / 2,
    );
    const isWide = Math.min(gap, medianOf(sound) - medianOf(own)) >= margin;
    if (isWide && withEveryPartner && gap >= criticalT(freedom, CONFIDENCE) * standardError)
      return { outcome: 'confirmed', retests };
  }
  return { outcome: gap < margin ? 'cleared' : 'open', retests };
}
