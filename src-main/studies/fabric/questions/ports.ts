// Is each port sound? Contention only takes away, so one good figure clears a direction of a port. What is not cleared
// between neighbours is measured in ever sparser rounds, and is accused only by a retest beside a control.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { formatGbps } from '../../../../src-shared/common/units.ts';
import type { Direction, Metric, Suspect } from '../../../../src-shared/model/fabric/check.ts';
import { percentOf } from '../../../../src-shared/model/fabric/figures.ts';
import type { Study } from '../../study.ts';
import {
  type Answer,
  aloneFigure,
  emptyAnswer,
  type Fabric,
  type MeasuredFlow,
  otherSide,
  pathOf,
  SIDES,
  type Side,
} from './fabric.ts';
import { meetNeighbours } from './neighbours.ts';
import { type Contest, contest, flowOnly, once, retestOf, type Settled, sparsely, type Trial } from './retests.ts';
import { describeRetests, measuresOf, onRail, PORT_REMEDY, placeOf } from './words.ts';

const PARTNERS = 3;
/** Ports that come this close to what their links allow show that nothing held them back. */
const NEAR_CEILING = 0.85;
/** Sparser rounds are worth their time only while this share of a rail's ports is not cleared. */
const MANY = 1 / 8;
/** Of the sparser rounds. At 2, only a host's other adapters are kept quiet. */
export const PORTS_PER_FLOW = [2, 8, 32];
const RETESTING = { activity: 'Retesting ports alone', metric: 'bandwidth' } as const;

type Rail = Fabric['rails'][number];

interface PortSide {
  id: number;
  side: Side;
}

/** A port with sound partners, and other sound ports with those same partners. */
export function partnersAndControls(
  fabric: Fabric,
  { id, side }: PortSide,
  metric: Metric,
  isSound: (id: number, side: Side) => boolean,
): Pick<Contest, 'suspects' | 'controls'> {
  const far = otherSide(side);
  const own = fabric.pathsFrom(id, side, metric, (other) => isSound(other, far)).slice(0, PARTNERS);
  const controls = own.flatMap((path) =>
    fabric.pathsFrom(path[far], far, metric, (other) => other !== id && isSound(other, side)).slice(0, 1),
  );
  // With one partner, a port cannot be told from the pair.
  return { suspects: own.map((path) => [path]), controls: own.length > 1 ? controls.map((path) => [path]) : [] };
}

class PortQuestion {
  readonly answer = emptyAnswer();

  constructor(private readonly fabric: Fabric) {}

  async *ask(): Study<void> {
    const { fabric } = this;
    for (const side of SIDES) fabric.slowAlone[side].clear();
    yield* meetNeighbours(fabric, 'bandwidth', (flows) => {
      fabric.neighbourRounds.push(flows);
      this.credit(flows);
    });
    yield* this.findStandards();
    for (const portsPerFlow of PORTS_PER_FLOW) yield* this.thinOut(portsPerFlow);
    const unclear = fabric.rails.flatMap((rail) => this.unclearOn(rail));
    const settled = yield* sparsely(
      fabric,
      RETESTING,
      unclear.map((one) => this.retest(one)),
    );
    const results = unclear.map((one, index) => ({ ...one, ...(settled[index] as Settled) }));
    const confirmed = results.filter(({ outcome }) => outcome === 'confirmed');
    yield* this.tryWithEachOther(confirmed);
    const slow = confirmed.filter(({ id, side }) => !this.isClear(id, side));
    for (const { id, side } of slow) fabric.slowAlone[side].add(id);
    for (const [id, sides] of groupBy(slow, (one) => one.id)) this.answer.suspects.push(this.suspectOf(id, sides));
    for (const { id, side, outcome, retests } of results) {
      // Two hosts have only their pair to be judged by, and a port with no figure is untested.
      if (outcome === 'open' && fabric.railOf(id).ids.length > 2 && (retests.length > 0 || this.bestOf(id, side) > 0))
        this.answer.unsettled.push({
          members: [id],
          what: `bandwidth ${placeOf(fabric, { follows: side === 'from' ? 'sending' : 'receiving', members: [id] })}`,
        });
    }
  }

  private bestOf(id: number, side: Side): number {
    return this.fabric.figuresOf(id)[aloneFigure[side]] ?? 0;
  }

  private credit(flows: readonly (Direction & { figure: number | null })[]): void {
    for (const flow of flows) {
      for (const side of SIDES)
        if ((flow.figure ?? 0) > this.bestOf(flow[side], side))
          this.fabric.figuresOf(flow[side])[aloneFigure[side]] = flow.figure;
    }
  }

  /** A little more than the limit, since the best of a few figures flatters. */
  private isClear(id: number, side: Side): boolean {
    const { fabric } = this;
    return (
      this.bestOf(id, side) >= fabric.limits.leastShare ** 0.8 * (fabric.standardOf(id) ?? Number.POSITIVE_INFINITY)
    );
  }

  private unclearOn({ number, ids }: Rail): PortSide[] {
    const judged = this.fabric.standards.has(number) ? this.fabric.usable(ids) : [];
    return judged.flatMap((id) => SIDES.filter((side) => !this.isClear(id, side)).map((side) => ({ id, side })));
  }

  private neighbourFlowsOn({ number }: Rail): MeasuredFlow[] {
    return this.fabric.neighbourRounds
      .flat()
      .filter(({ from, figure }) => figure && this.fabric.port(from).rail === number);
  }

  /** From the ports that filled their links, or else from the best paths measured alone. */
  private async *findStandards(): Study<void> {
    const { fabric } = this;
    const unknown = fabric.rails.filter((rail) => {
      const { ceilingGbps = Number.POSITIVE_INFINITY, ids } = rail;
      // A few faster links must not make the usual ones look slow.
      const full = ids
        .map((id) => Math.min(ceilingGbps, this.bestOf(id, 'from')))
        .filter((gbps) => gbps >= NEAR_CEILING * ceilingGbps);
      const wasAlone = rail.ceilingGbps === undefined && fabric.neighbourRounds.every(({ length }) => length <= 1);
      const figures = wasAlone ? this.bestPathsOn(rail).map(({ figure }) => figure as number) : full;
      if (figures.length < Math.min(2, ids.length - 1)) return true;
      fabric.standards.set(rail.number, medianOf(figures));
      return false;
    });
    const trials = unknown.flatMap((rail) => this.bestPathsOn(rail).map((path) => once(fabric, [path])));
    const alone = (yield* sparsely(fabric, { ...RETESTING, portsPerFlow: Number.POSITIVE_INFINITY }, trials)).flat();
    this.credit(alone);
    for (const rail of unknown) {
      const own = alone.filter(({ from, figure }) => figure && fabric.port(from).rail === rail.number);
      const figures = (own.length > 0 ? own : this.bestPathsOn(rail)).map(({ figure }) => figure as number);
      if (figures.length === 0) continue;
      const { number, ceilingGbps = Number.POSITIVE_INFINITY } = rail;
      fabric.standards.set(number, Math.min(ceilingGbps, medianOf(figures)));
      if (rail.ceilingGbps && Math.max(...figures) < fabric.limits.leastShareOfCeiling * ceilingGbps)
        this.answer.suspects.push(this.slowRail(number, ceilingGbps, figures, own));
    }
  }

  /** Three from the best third, not all different. */
  private bestPathsOn(rail: Rail): MeasuredFlow[] {
    const flows = this.neighbourFlowsOn(rail).sort((a, b) => (b.figure as number) - (a.figure as number));
    return [0, 0.15, 0.3].flatMap((place) => flows[Math.floor(place * flows.length)] ?? []);
  }

  private slowRail(rail: number, ceilingGbps: number, figures: number[], flows: MeasuredFlow[]): Suspect {
    const measured = medianOf(figures);
    return {
      question: 'port',
      symptom: 'slow',
      follows: 'fabric',
      members: [],
      rail,
      headline: `Most paths${onRail(this.fabric, rail)} are slow: typically ${formatGbps(measured)}, ${percentOf(measured, ceilingGbps)} of the ${formatGbps(ceilingGbps)} that the links allow.`,
      evidence: [`The best paths, retested alone, gave ${figures.map(formatGbps).join(', ')}.`],
      remedy: 'No one host is to blame. Look at what they share: flow control, traffic class, MTU, IOMMU and BIOS.',
      figures: { expected: ceilingGbps, measured, control: null },
      flows: flows.map(flowOnly),
      retests: flows.map((flow) => retestOf(flow, 'suspect', 'bandwidth')),
    };
  }

  private async *thinOut(portsPerFlow: number): Study<void> {
    const { fabric } = this;
    const isNew = ({ ids }: Rail): boolean =>
      portsPerFlow === 2 ? fabric.rails.length > 1 : ids.length >= portsPerFlow / 2;
    const crowded = fabric.rails.filter(
      (rail) => isNew(rail) && this.unclearOn(rail).length > Math.max(4, 2 * MANY * rail.ids.length),
    );
    const paths = crowded.flatMap((rail) => {
      // One flow for each direction of a port is enough.
      const covered = { from: new Set<number>(), to: new Set<number>() };
      return this.neighbourFlowsOn(rail).filter((flow) => {
        const isWanted = SIDES.some((side) => !covered[side].has(flow[side]) && !this.isClear(flow[side], side));
        for (const side of isWanted ? SIDES : []) covered[side].add(flow[side]);
        return isWanted;
      });
    });
    const trials = paths.map((path) => once(fabric, [path]));
    this.credit((yield* sparsely(fabric, { ...RETESTING, portsPerFlow }, trials)).flat());
  }

  private *retest(one: PortSide): Trial<Settled> {
    const { fabric } = this;
    const paths = partnersAndControls(fabric, one, 'bandwidth', (id, side) => this.isClear(id, side));
    const [expected, margin] = [fabric.standardOf(one.id) as number, 1 / fabric.limits.leastShare];
    const settled = yield* contest(fabric, {
      metric: 'bandwidth',
      expected,
      margin,
      isFirm: fabric.port(one.id).ceilingGbps !== null,
      ...paths,
    });
    if (settled.outcome !== 'confirmed' || this.bestOf(one.id, one.side) === 0)
      this.credit(settled.retests.map((retest) => ({ ...retest, figure: retest.gbps })));
    return settled;
  }

  /** Hosts behind one slow uplink are slow with the rest. That they are fast with each other clears their ports. */
  private async *tryWithEachOther(confirmed: readonly PortSide[]): Study<void> {
    const { fabric } = this;
    const byRail = groupBy(confirmed, ({ id }) => fabric.port(id).rail);
    for (const by of [1, -1, 2]) {
      const paths = [...byRail.values()].flatMap((sides) => {
        const ids = [...new Set(sides.map(({ id }) => id))];
        return sides
          .filter(({ id, side }) => !this.isClear(id, side) && ids.length > (by === 1 ? 1 : 2))
          .map(({ id, side }) => pathOf(id, side, ids.at((ids.indexOf(id) + by) % ids.length) as number))
          .filter((path) => fabric.works(path) && fabric.port(path.from).group === undefined);
      });
      const trials = paths.map((path) => once(fabric, [path]));
      this.credit((yield* sparsely(fabric, RETESTING, trials)).flat());
    }
  }

  private suspectOf(id: number, sides: readonly (PortSide & Settled)[]): Suspect {
    const { fabric } = this;
    const follows = sides.length > 1 ? 'host' : sides[0]?.side === 'from' ? 'sending' : 'receiving';
    const expected = fabric.standardOf(id) as number;
    return {
      question: 'port',
      symptom: 'slow',
      follows,
      members: [id],
      rail: fabric.port(id).rail,
      headline: `${fabric.port(id).alias} is slow at ${follows === 'host' ? 'both sending and receiving' : follows}.`,
      evidence: sides.flatMap((one) => [
        `In the rounds it ${one.side === 'from' ? 'sent' : 'received'} at most ${formatGbps(this.bestOf(id, one.side))}, where a sound port carries ${formatGbps(expected)}.`,
        describeRetests(fabric, [id], 'bandwidth', one),
      ]),
      remedy: PORT_REMEDY,
      ...measuresOf(expected, sides),
    };
  }
}

/** It sets each rail's standard, which the other questions go by. */
export async function* askPorts(fabric: Fabric): Study<Answer> {
  const question = new PortQuestion(fabric);
  yield* question.ask();
  return question.answer;
}
