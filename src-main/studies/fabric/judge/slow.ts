// Finds what is slow on one rail: groups, then hosts, then the pairs that neither explains, then the whole.
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import type { Direction, Metric, Retest, Suspect } from '../../../../src-shared/model/fabric/check.ts';
import { figureOf, keyOf, type Rail, reversed } from '../../../../src-shared/model/fabric/figures.ts';
import { islandsOf } from './broken.ts';
import {
  type Cell,
  figureAt,
  LEAST_PATHS_FOR_NOISE,
  otherSide,
  type Side,
  type Survey,
  scoreOf,
  survey,
} from './survey.ts';
import { type Inquiry, type RetestResult, retestOutlier } from './trial.ts';

/** A tenth less bandwidth. */
const BANDWIDTH_MARGIN = -Math.log(0.9);
/** Two more switches on the way can double a sound path's latency. */
const LATENCY_FACTOR = 3;
const LEAST_SHARE_OF_CEILING = 0.8;
const PARTNERS = 3;
/** These bound the time. Outliers come worst first, so after this many false alarms the rest are likely false too. */
const MOST_NOT_CONFIRMED = 8;
const MOST_CONFIRMED = { hosts: 64, pairs: 16 };

export interface Slowness extends Pick<Suspect, 'follows' | 'members'> {
  metric: Metric;
  outcome: RetestResult['outcome'];
  /** In the rounds: its own figure, and that of a sound path. */
  figure: number;
  typical: number;
  retests: Retest[];
}

interface Lead extends Pick<Suspect, 'follows' | 'members'> {
  score: number;
  /** Undefined where there is nothing to compare with. */
  paths(): { suspects: Direction[]; controls: Direction[] } | undefined;
}

export interface Grounds {
  rail: Rail;
  metric: Metric;
  /** A latency that is higher by less than this is within what a host's scheduling does. */
  leastExcessNs: number;
  /** Members that are already accused, or gone. */
  unfit: ReadonlySet<number>;
}

/** How far below their mean the lowest of so many sound figures may well lie. */
function lowestByChance(deviation: number, count: number): number {
  return deviation * Math.sqrt(2 * Math.log(count));
}

function pathOf(id: number, side: Side, other: number): Direction {
  return side === 'from' ? { from: id, to: other } : { from: other, to: id };
}

class Investigation {
  readonly found: Slowness[] = [];
  private readonly grounds: Grounds;
  private readonly view: Survey;
  private readonly margin: number;
  private readonly broken: Set<string>;
  private readonly scores: Map<string, number>;

  constructor(grounds: Grounds, view: Survey) {
    const { rail, metric, leastExcessNs } = grounds;
    this.grounds = grounds;
    this.view = view;
    this.margin =
      metric === 'bandwidth'
        ? BANDWIDTH_MARGIN
        : Math.log(Math.max(LATENCY_FACTOR, 1 + leastExcessNs / figureAt(view.typical, metric)));
    this.broken = new Set(rail.paths.filter(({ state }) => state !== 'ok').map(keyOf));
    this.scores = new Map(view.cells.map((cell) => [keyOf(cell), cell.score]));
  }

  *run(): Inquiry<void> {
    const { metric, rail } = this.grounds;
    // A round trip has no direction.
    const sides: Side[] = metric === 'bandwidth' ? ['from', 'to'] : ['from'];
    for (const side of sides) yield* this.follow(yield* this.groupLeads(side), MOST_CONFIRMED.hosts);
    yield* this.follow(
      sides.flatMap((side) => this.hostLeads(side)),
      MOST_CONFIRMED.hosts,
    );
    yield* this.follow(this.pairLeads(), MOST_CONFIRMED.pairs);
    if (metric === 'bandwidth' && rail.ceilingGbps) yield* this.compareWithCeiling(rail.ceilingGbps);
  }

  private *follow(leads: Lead[], mostConfirmed: number): Inquiry<void> {
    const { metric } = this.grounds;
    const { typical, cells } = this.view;
    const noise = cells.length >= LEAST_PATHS_FOR_NOISE ? this.view.noise : 0;
    const tally = { confirmed: 0, cleared: 0, open: 0 };
    for (const lead of leads.sort((a, b) => a.score - b.score)) {
      const paths = tally.confirmed < mostConfirmed && tally.cleared + tally.open < MOST_NOT_CONFIRMED && lead.paths();
      const result: RetestResult = paths
        ? yield* retestOutlier({ metric, margin: this.margin, typical, noise, ...paths })
        : { outcome: 'open', retests: [] };
      if (paths) tally[result.outcome]++;
      this.note(lead, result);
    }
  }

  private note({ follows, members, score }: Omit<Lead, 'paths'>, result: RetestResult): void {
    const { metric } = this.grounds;
    const figures = { figure: figureAt(score, metric), typical: figureAt(this.view.typical, metric) };
    this.found.push({ metric, follows, members, ...figures, ...result });
  }

  private isLow(score: number | undefined): boolean {
    return score !== undefined && score < this.view.typical - 0.75 * this.margin;
  }

  /** The paths between a member, at this side, and sound partners. The likeliest to be sound come first. */
  private soundPaths(id: number, side: Side, without?: number): Direction[] {
    const levels = this.view.levels[otherSide(side)];
    return [...levels]
      .filter(
        ([other, level]) => other !== id && other !== without && !this.isLow(level) && !this.grounds.unfit.has(other),
      )
      .sort(([, a], [, b]) => Math.abs(a - this.view.typical) - Math.abs(b - this.view.typical))
      .map(([other]) => pathOf(id, side, other))
      .filter((path) => !this.broken.has(keyOf(path)));
  }

  private controlsFor(id: number, side: Side, without: number): Direction[] {
    const paths = this.soundPaths(id, side, without);
    const usual = paths.filter((path) => !this.isLow(this.scores.get(keyOf(path))));
    // A host that a retest has cleared may have looked slow with everyone.
    const isCleared = this.found.some(({ members, outcome }) => members.join() === `${id}` && outcome === 'cleared');
    return usual.length === 0 && isCleared ? paths : usual;
  }

  /** The members that are slow with most partners, and that no group explains. */
  private lowMembers(side: Side): Map<number, number> {
    const { unfit, rail } = this.grounds;
    const { cells, typical, noise, levels } = this.view;
    const byChance = lowestByChance(noise / Math.sqrt(cells.length / rail.ids.length), rail.ids.length);
    const limit = typical - Math.min(byChance, 1.25 * this.margin);
    const out = new Set([...unfit, ...this.grouped(side).flat()]);
    return new Map([...levels[side]].filter(([id, score]) => this.isLow(score) && score <= limit && !out.has(id)));
  }

  /** The groups that are held to be slow at this side. */
  private grouped(side: Side): number[][] {
    const isOwn = ({ retests: [first], members }: Slowness): boolean => !first || members.includes(first[side]);
    return this.found
      .filter((one) => one.follows === 'group' && one.outcome !== 'cleared' && isOwn(one))
      .map(({ members }) => members);
  }

  /** A member's paths to these others that were nearer to a sound path than to its own level, the best first. */
  private fastPaths(id: number, side: Side, others: readonly number[]): Direction[] {
    const scoreOn = (path: Direction): number => this.scores.get(keyOf(path)) ?? -Infinity;
    const { typical, levels } = this.view;
    const halfway = (typical + (levels[side].get(id) ?? typical)) / 2;
    const paths = others.map((other) => pathOf(id, side, other)).filter((path) => scoreOn(path) > halfway);
    return paths.sort((a, b) => scoreOn(b) - scoreOn(a));
  }

  /** Hosts behind a slow uplink look slow with most partners. That they are fast with each other clears them. */
  private *groupLeads(side: Side): Inquiry<Lead[]> {
    const { metric } = this.grounds;
    const low = this.lowMembers(side);
    const ids = [...low.keys()].sort((a, b) => a - b);
    // A quick check may not have paired them. Neighbours in the list are the likeliest to share a switch.
    for (const [index, id] of ids.slice(0, MOST_CONFIRMED.hosts).entries()) {
      for (const path of [ids[index - 1], ids[index + 1]].flatMap((other) =>
        other === undefined ? [] : pathOf(id, side, other),
      )) {
        if (this.scores.has(keyOf(path)) || this.broken.has(keyOf(path))) continue;
        const reading = yield { ...path, metric };
        const figure = reading ? figureOf(reading, metric) : null;
        if (figure !== null) this.scores.set(keyOf(path), scoreOf(figure, metric));
      }
    }
    const inside = ids.flatMap((id) => this.fastPaths(id, side, ids));
    const joined = new Set(inside.map(keyOf));
    const groups = islandsOf([...new Set(inside.map((path) => path[side]))], (path) => joined.has(keyOf(path)));
    return groups
      .filter(({ length }) => length > 1)
      .map((members) => ({
        follows: 'group',
        members,
        score: medianOf(members.flatMap((id) => low.get(id) ?? [])),
        paths: () => ({
          suspects: members.slice(0, PARTNERS).flatMap((id, turn) =>
            this.soundPaths(id, side)
              .slice(0, turn + 1)
              .slice(-1),
          ),
          controls: members.flatMap((id) => this.fastPaths(id, side, members).slice(0, 1)),
        }),
      }));
  }

  private hostLeads(side: Side): Lead[] {
    const { metric, rail } = this.grounds;
    const far = otherSide(side);
    return [...this.lowMembers(side)].flatMap(([id, score]): Lead[] => {
      const sound = this.soundPaths(id, side);
      // With one partner, a host cannot be told from the pair.
      if (sound.length < 2) return [];
      // One path that really is fast shows that the host is not to blame.
      const best = this.fastPaths(id, side, rail.ids).slice(0, 1);
      const suspects = [...best, ...sound.filter((path) => path[far] !== best[0]?.[far])].slice(0, PARTNERS);
      const paths: Lead['paths'] = () => {
        const controls = suspects.flatMap((path) => this.controlsFor(path[far], far, id).slice(0, 1));
        return controls.length > 0 ? { suspects, controls } : undefined;
      };
      const follows = metric === 'latency' ? 'host' : side === 'from' ? 'sending' : 'receiving';
      return [{ follows, members: [id], score, paths }];
    });
  }

  private pairLeads(): Lead[] {
    const { metric, unfit, rail } = this.grounds;
    const { cells, typical, noise } = this.view;
    const blamed = (id: number, way: Suspect['follows']): boolean =>
      unfit.has(id) ||
      this.found.some(
        ({ members, follows, outcome }) =>
          members[0] === id && outcome !== 'cleared' && [way, 'host'].includes(follows),
      );
    const limit = typical - Math.max(this.margin, lowestByChance(noise, cells.length));
    const groups = [...this.grouped('from'), ...this.grouped('to')];
    const crosses = (from: number, to: number): boolean =>
      groups.some((ids) => ids.includes(from) !== ids.includes(to));
    const low = cells.filter(
      ({ from, to, score }) =>
        score < limit && !blamed(from, 'sending') && !blamed(to, 'receiving') && !crosses(from, to),
    );
    const lowKeys = new Set(low.map(keyOf));
    const isRepeat = (cell: Cell): boolean =>
      metric === 'latency' && cell.from > cell.to && lowKeys.has(keyOf(reversed(cell)));
    return low
      .filter((cell) => !isRepeat(cell))
      .map(({ from, to, score }) => ({
        follows: metric === 'latency' ? 'pair' : 'direction',
        members: [from, to],
        score,
        paths: () => {
          // Each end with another partner shows that neither end is to blame.
          const [out, into] = [this.controlsFor(from, 'from', to)[0], this.controlsFor(to, 'to', from)[0]];
          const [suspects, back] = [[{ from, to }], reversed({ from, to })];
          if (out && into) return { suspects, controls: [out, into] };
          return rail.ids.length === 2 && !this.broken.has(keyOf(back)) ? { suspects, controls: [back] } : undefined;
        },
      }));
  }

  /** Where all are alike, only the link's own rate can show that all are slow. */
  private *compareWithCeiling(ceilingGbps: number): Inquiry<void> {
    const { cells, typical } = this.view;
    const leastGbps = LEAST_SHARE_OF_CEILING * ceilingGbps;
    if (typical >= scoreOf(leastGbps, 'bandwidth')) return;
    const usual = cells.toSorted((a, b) => Math.abs(a.score - typical) - Math.abs(b.score - typical));
    const result: RetestResult = { outcome: 'confirmed', retests: [] };
    for (let turn = 0; turn < PARTNERS && result.outcome === 'confirmed'; turn++) {
      const { from, to } = usual[turn % usual.length] as Cell;
      const reading = yield { from, to, metric: 'bandwidth' };
      if (reading) result.retests.push({ from, to, role: 'suspect', ...reading });
      if (!reading || reading.gbps === null) result.outcome = 'open';
      else if (reading.gbps >= leastGbps) result.outcome = 'cleared';
    }
    this.note({ follows: 'fabric', members: [], score: typical }, result);
  }
}

/** Every outlier that the matrix raises, with how it was settled. */
export function* slownessOn(grounds: Grounds): Inquiry<Slowness[]> {
  const view = survey(grounds.rail, grounds.metric);
  if (!view) return [];
  const investigation = new Investigation(grounds, view);
  yield* investigation.run();
  return investigation.found;
}
