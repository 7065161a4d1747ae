// Every pair of each rail, and the single paths that no port, host or group explains.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import type { CheckPath, Direction, Metric, Suspect } from '../../../../src-shared/model/fabric/check.ts';
import { figureOf, figuresOf, formatFigure, keyOf, reversed } from '../../../../src-shared/model/fabric/figures.ts';
import type { Study } from '../../study.ts';
import { circleRound, roundCountOf } from '../schedule.ts';
import { type Answer, emptyAnswer, type Fabric, SIDES, type Side } from './fabric.ts';
import { latencyMargin } from './latency.ts';
import { neighbourRounds } from './neighbours.ts';
import { contest, type Settled, sparsely, type Trial } from './retests.ts';
import { describeRetests, measuresOf, PATH_REMEDY, placeOf } from './words.ts';

/** Paths are retested worst first, so many at a time on each rail, until a batch confirms none. */
const BATCH = 8;
const MOST_BATCHES = 3;
/** Fewer paths have no useful median. */
const LEAST_FOR_MEDIAN = 6;

/** Rails side by side. */
function* pairRounds({ rails }: Fabric): Generator<Direction[]> {
  const count = Math.max(...rails.map(({ ids }) => roundCountOf(ids.length)));
  for (let round = 0; round < count; round++) yield rails.flatMap(({ ids }) => circleRound(ids, round));
}

/** For each metric, besides the rounds between neighbours. */
export function pairRoundCount(fabric: Fabric): number {
  const met = new Set(neighbourRounds(fabric).flat().map(keyOf));
  let count = 0;
  for (const pairs of pairRounds(fabric)) if (pairs.some((pair) => !met.has(keyOf(pair)))) count += 2;
  return count;
}

export async function* measureAllPairs(fabric: Fabric): Study<void> {
  for (const pairs of pairRounds(fabric)) {
    for (const metric of ['bandwidth', 'latency'] as const)
      for (const paths of [pairs, pairs.map(reversed)])
        yield* fabric.measurePaths(`${metric} of all pairs`, metric, paths);
  }
}

interface Outlier extends Direction {
  figure: number;
  usual: number;
  /** How many times worse than `usual`. */
  worseBy: number;
}

class PairQuestion {
  readonly answer = emptyAnswer();
  private readonly blamed = { from: new Set<number>(), to: new Set<number>() };
  private readonly groups: Set<number>[];

  constructor(
    private readonly fabric: Fabric,
    private readonly metric: Metric,
    earlier: readonly Suspect[],
  ) {
    const late = earlier.filter(({ symptom }) => symptom === 'latency').flatMap(({ members }) => members);
    for (const side of SIDES) {
      const slow = (metric === 'latency' ? SIDES : [side]).flatMap((one) => [...fabric.slowAlone[one]]);
      this.blamed[side] = new Set([...slow, ...(metric === 'latency' ? late : fabric.slowTogether[side])]);
    }
    this.groups = earlier.filter(({ follows }) => follows === 'group').map(({ members }) => new Set(members));
  }

  async *ask(): Study<void> {
    const { fabric, metric, answer } = this;
    const unexplained = fabric.paths.filter((path) => figureOf(path, metric) && this.isUnexplained(path));
    const kinds = groupBy(unexplained, (path) => `${fabric.port(path.from).rail} ${fabric.isInOneGroup(path)}`);
    let queues = [...kinds.values()].map((paths) => this.outliersOf(paths));
    const confirmed: (Outlier & Settled)[] = [];
    for (let batch = 0; batch < MOST_BATCHES && queues.length > 0; batch++) {
      const outliers = queues.flatMap((queue) => queue.splice(0, BATCH).map((outlier) => ({ outlier, queue })));
      const trials = outliers.map(({ outlier }) => this.retest(outlier));
      const settled = yield* sparsely(fabric, { activity: 'Retesting paths alone', metric }, trials);
      const results = outliers.map(({ outlier, queue }, index) => ({
        ...outlier,
        ...(settled[index] as Settled),
        queue,
      }));
      confirmed.push(...results.filter(({ outcome }) => outcome === 'confirmed'));
      answer.unsettled.push(...results.filter(({ outcome }) => outcome === 'open').map(this.leftOpen));
      // Between groups, the rest stood out by contention too. Inside one, nothing contends.
      const isFruitful = (queue: Outlier[]): boolean =>
        results.some((one) => one.queue === queue && one.outcome === 'confirmed');
      queues = queues.filter((queue) => queue[0] && (isFruitful(queue) || this.isUncontended(queue[0])));
    }
    answer.unsettled.push(...queues.flat().map(this.leftOpen));
    const pairs = groupBy(confirmed, (path) => keyOf(path.from < path.to ? path : reversed(path)));
    for (const paths of pairs.values()) answer.suspects.push(this.suspectOf(paths));
  }

  private isUncontended(path: Direction): boolean {
    return this.fabric.isInOneGroup(path) && this.fabric.port(path.from).ceilingGbps !== null;
  }

  private describe({ from, to, figure }: Outlier): string {
    return `${this.metric} ${placeOf(this.fabric, { follows: 'direction', members: [from, to] })} (${formatFigure(figure, this.metric)})`;
  }

  private readonly leftOpen = (one: Outlier) => ({ what: this.describe(one), members: [one.from, one.to] });

  private isUnexplained({ from, to, state }: CheckPath): boolean {
    const { fabric, blamed, groups } = this;
    if (state !== 'ok' || blamed.from.has(from) || blamed.to.has(to)) return false;
    return fabric.bench.has(from) && fabric.bench.has(to) && !groups.some((ids) => ids.has(from) !== ids.has(to));
  }

  private marginAt(usual: number): number {
    return this.metric === 'latency' ? latencyMargin(this.fabric, usual) : 1 / this.fabric.limits.leastShare;
  }

  /** The worst first. The median only chooses what to retest: the retest is held to an uncontended figure. */
  private outliersOf(paths: readonly [CheckPath, ...CheckPath[]]): Outlier[] {
    const { fabric, metric } = this;
    const middle = medianOf(figuresOf(paths, metric));
    const standard = fabric.standardOf(paths[0].from) ?? middle;
    const usual =
      metric === 'latency' ? middle : paths.length < LEAST_FOR_MEDIAN ? standard : Math.min(standard, middle);
    const margin = this.marginAt(usual);
    const outliers = paths.flatMap((path) => {
      const figure = figureOf(path, metric) as number;
      const worseBy = metric === 'latency' ? figure / usual : usual / figure;
      return worseBy > margin ? { from: path.from, to: path.to, figure, usual, worseBy } : [];
    });
    const keys = new Set(metric === 'latency' ? outliers.map(keyOf) : []);
    return outliers
      .filter((one) => one.from < one.to || !keys.has(keyOf(reversed(one))))
      .sort((a, b) => b.worseBy - a.worseBy);
  }

  /** Each end with another partner, as far away as the first, shows that neither end is to blame. */
  private retest({ from, to, usual }: Outlier): Trial<Settled> {
    const { fabric, metric } = this;
    const path = { from, to };
    const controlAt = (side: Side, far: Side): Direction[] => {
      const all = fabric.pathsFrom(
        path[side],
        side,
        metric,
        (other) => other !== path[far] && !this.blamed[far].has(other),
      );
      const alike = all.filter((one) => fabric.leafOf(one[far]) === fabric.leafOf(path[far]));
      return [...alike, ...all].slice(0, 1);
    };
    const ends = [controlAt('from', 'to'), controlAt('to', 'from')].filter(({ length }) => length > 0);
    const controls = ends.length > 0 || !fabric.works(reversed(path)) ? ends : [[reversed(path)]];
    const expected = metric === 'latency' ? usual : (fabric.standardOf(from) ?? usual);
    return contest(fabric, {
      metric,
      expected,
      margin: this.marginAt(expected),
      isFirm: this.isUncontended(path),
      suspects: [[path]],
      controls,
    });
  }

  private suspectOf(paths: readonly [Outlier & Settled, ...(Outlier & Settled)[]]): Suspect {
    const { fabric, metric } = this;
    const [{ from, to, usual }] = paths;
    const follows = paths.length > 1 || metric === 'latency' ? 'pair' : 'direction';
    const members = follows === 'pair' ? [from, to].sort((a, b) => a - b) : [from, to];
    const place = placeOf(fabric, { follows, members });
    return {
      question: 'path',
      symptom: metric === 'bandwidth' ? 'slow' : 'latency',
      follows,
      members,
      rail: fabric.port(from).rail,
      headline: metric === 'latency' ? `Latency is high ${place}.` : `The path ${place} is slow.`,
      evidence: paths.flatMap((one) => [
        `In the rounds, ${this.describe(one)} stood out from a typical ${formatFigure(one.usual, metric)}.`,
        describeRetests(fabric, members, metric, one),
      ]),
      remedy:
        fabric.railOf(from).ids.length > 2
          ? PATH_REMEDY
          : 'Two hosts cannot show which end is to blame. Check again with a third.',
      ...measuresOf(metric === 'latency' ? usual : (fabric.standardOf(from) ?? usual), paths),
    };
  }
}

/** `earlier` are the other questions' suspects, whose paths are not accused again. */
export async function* askPaths(fabric: Fabric, metric: Metric, earlier: readonly Suspect[]): Study<Answer> {
  const question = new PairQuestion(fabric, metric, earlier);
  yield* question.ask();
  return question.answer;
}
