// Is each host sound with all its adapters at once? Each port is held to what it carried by itself.
import { groupBy, leastOf, sumOf } from '../../../../src-shared/common/collections.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { counted, formatGbps } from '../../../../src-shared/common/units.ts';
import type { Direction, Retest, Suspect } from '../../../../src-shared/model/fabric/check.ts';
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
  togetherFigure,
} from './fabric.ts';
import { PORTS_PER_FLOW } from './ports.ts';
import { contest, flowOnly, once, retestOf, type Settled, sparsely, type Trial } from './retests.ts';
import { hostNamesOf } from './words.ts';

const PARTNERS = 3;
const RETESTING = { activity: 'Retesting hosts with all their adapters', metric: 'bandwidth' } as const;
const PCIE =
  'Look at what its adapters share: the link above their PCIe switch (lspci -tv), the root port, the IOMMU and memory.';

/** One direction of a host. */
interface HostSide {
  host: string;
  side: Side;
  /** Its ports that are sound by themselves. */
  ids: number[];
  isClear: boolean;
}

class HostQuestion {
  readonly answer = emptyAnswer();
  private readonly hosts: Record<Side, Map<string, HostSide>>;

  constructor(private readonly fabric: Fabric) {
    const sidesOf = (side: Side): Map<string, HostSide> => {
      const sound = fabric
        .usable([...fabric.members.keys()])
        .filter(
          (id) =>
            fabric.port(id).ceilingGbps && fabric.figuresOf(id)[aloneFigure[side]] && !fabric.slowAlone[side].has(id),
        );
      const byHost = [...groupBy(sound, (id) => fabric.hostOf(id))];
      return new Map(byHost.map(([host, ids]) => [host, { host, side, ids, isClear: ids.length < 2 }]));
    };
    this.hosts = { from: sidesOf('from'), to: sidesOf('to') };
  }

  private get all(): HostSide[] {
    return SIDES.flatMap((side) => [...this.hosts[side].values()].filter(({ ids }) => ids.length > 1));
  }

  private get unclear(): HostSide[] {
    return this.all.filter(({ isClear }) => !isClear);
  }

  async *ask(): Study<void> {
    const { fabric, answer, all } = this;
    for (const side of SIDES) fabric.slowTogether[side].clear();
    for (const flows of fabric.neighbourRounds) this.credit(flows);
    if (all.length > 0 && this.unclear.length === all.length && (yield* this.areAllSlow())) return;
    for (const portsPerFlow of PORTS_PER_FLOW.slice(1)) {
      if (this.unclear.length <= Math.max(4, all.length / 8)) break;
      const trials = this.unclear.flatMap((one) => this.withPartners(one, () => true).slice(0, 1));
      const measured = yield* sparsely(
        fabric,
        { ...RETESTING, portsPerFlow },
        trials.map((paths) => once(fabric, paths)),
      );
      for (const flows of measured) this.credit(flows);
    }
    const { unclear } = this;
    const settled = yield* sparsely(
      fabric,
      RETESTING,
      unclear.map((one) => this.retest(one)),
    );
    const results = unclear.map((one, index) => ({ ...one, ...(settled[index] as Settled) }));
    const confirmed = results.filter(({ outcome }) => outcome === 'confirmed');
    for (const sides of groupBy(confirmed, ({ host }) => host).values()) answer.suspects.push(this.suspectOf(sides));
    for (const { host, side, outcome, ids } of results) {
      if (outcome === 'open' && fabric.usable(ids).length > 0)
        answer.unsettled.push({
          what: `${host} ${side === 'from' ? 'sending' : 'receiving'} on all its adapters at once`,
          members: ids,
        });
    }
  }

  private expectedOf(path: Direction): number {
    const { fabric } = this;
    const limits = SIDES.flatMap((side) => [
      fabric.standardOf(path[side]),
      fabric.figuresOf(path[side])[aloneFigure[side]],
      fabric.port(path[side]).slotShareGbps,
    ]);
    return leastOf(limits.flatMap((gbps) => gbps ?? []));
  }

  private shareOf(flow: Direction & { figure: number | null }): number {
    return (flow.figure ?? 0) / this.expectedOf(flow);
  }

  private readonly worstShare = (flows: readonly MeasuredFlow[]): number =>
    leastOf(flows.map((flow) => this.shareOf(flow)));

  /** A host is cleared by a round in which each of its ports had a sound partner, and none fell short. */
  private credit(flows: readonly MeasuredFlow[]): void {
    const { fabric } = this;
    for (const side of SIDES) {
      const far = otherSide(side);
      for (const [host, own] of groupBy(flows, (flow) => fabric.hostOf(flow[side]))) {
        const one = this.hosts[side].get(host);
        const full = own.filter((flow) => one?.ids.includes(flow[side]) && !fabric.slowAlone[far].has(flow[far]));
        if (!one || one.ids.length < 2 || full.length < one.ids.length) continue;
        one.isClear ||= this.worstShare(full) >= fabric.limits.leastShare;
        this.noteFigures(full, side);
      }
    }
  }

  private noteFigures(flows: readonly (Direction & { figure: number | null })[], side: Side): void {
    for (const flow of flows) {
      const figures = this.fabric.figuresOf(flow[side]);
      if ((flow.figure ?? 0) > (figures[togetherFigure[side]] ?? 0)) figures[togetherFigure[side]] = flow.figure;
    }
  }

  /** The paths from all these ports to one other host, for the nearest few hosts that have those rails. */
  private withPartners(
    { ids, side }: Pick<HostSide, 'ids' | 'side'>,
    isFit: (other: HostSide) => boolean,
  ): Direction[][] {
    const { fabric } = this;
    const far = otherSide(side);
    const pathsTo = (other: number): Direction[] => {
      const partner = this.hosts[far].get(fabric.hostOf(other));
      return (partner && isFit(partner) ? ids : []).flatMap((id) =>
        (partner?.ids ?? [])
          .filter((theirs) => fabric.port(theirs).rail === fabric.port(id).rail)
          .map((theirs) => pathOf(id, side, theirs))
          .filter((path) => fabric.works(path)),
      );
    };
    const found: Direction[][] = [];
    for (const path of fabric.pathsFrom(ids[0] as number, side, 'bandwidth', () => true)) {
      const paths = pathsTo(path[far]);
      if (paths.length === ids.length && found.push(paths) === PARTNERS) break;
    }
    return found;
  }

  private *retest(one: HostSide): Trial<Settled> {
    const { fabric } = this;
    const far = otherSide(one.side);
    const suspects = this.withPartners(one, ({ isClear }) => isClear);
    const controls = suspects.flatMap((paths) =>
      this.withPartners({ ids: paths.map((path) => path[far]), side: far }, ({ isClear }) => isClear).slice(0, 1),
    );
    const margin = 1 / fabric.limits.leastShare;
    const settled = yield* contest(fabric, {
      metric: 'bandwidth',
      expected: 1,
      isFirm: true,
      margin,
      suspects,
      controls,
      figureOf: this.worstShare,
    });
    const own = settled.retests.filter(({ role }) => role === 'suspect');
    this.noteFigures(
      own.map((retest) => ({ ...retest, figure: retest.gbps })),
      one.side,
    );
    return settled;
  }

  /** With no sound host to be a control, a few pairs of hosts are measured alone. */
  private async *areAllSlow(): Study<boolean> {
    const { fabric, all } = this;
    const senders = all.filter(({ side }) => side === 'from');
    const samples = [0, 0.5, 0.99].flatMap((place) => senders[Math.floor(place * senders.length)] ?? []);
    const trials = samples
      .flatMap((one) => this.withPartners(one, () => true).slice(0, 1))
      .map((paths) => once(fabric, paths));
    const measured = yield* sparsely(fabric, { ...RETESTING, portsPerFlow: Number.POSITIVE_INFINITY }, trials);
    for (const flows of measured) this.credit(flows);
    const flows = measured.flat();
    if (this.unclear.length < all.length || flows.length === 0 || flows.some(({ figure }) => !figure)) return false;
    for (const { ids, side } of all) for (const id of ids) fabric.slowTogether[side].add(id);
    const [expected, carried] = [
      sumOf(flows, (flow) => this.expectedOf(flow)),
      sumOf(flows, ({ figure }) => figure ?? 0),
    ];
    const figures = { expected: expected / measured.length, measured: carried / measured.length, control: null };
    this.answer.suspects.push({
      question: 'host',
      symptom: 'slow',
      follows: 'fabric',
      members: [],
      headline: `No pair of hosts fills all its adapters at once: they carry ${percentOf(carried, expected)} of what those carry one by one.`,
      evidence: [
        `Retested alone ${measured.length} times: ${formatGbps(figures.measured)}, against ${formatGbps(figures.expected)}.`,
      ],
      remedy: `${senders.length > 2 ? 'The hosts are alike, so it may be how they are built.' : 'Two hosts cannot show which is to blame.'} ${PCIE.replace('its', 'their')}`,
      figures,
      flows: measured[0]?.map(flowOnly),
      retests: flows.map((flow) => retestOf(flow, 'suspect', 'bandwidth')),
    });
    return true;
  }

  private suspectOf(sides: readonly (HostSide & Settled)[]): Suspect {
    const { fabric } = this;
    const parts = sides.map(({ side, ids, retests }) => {
      const [own, controls] = (['suspect', 'control'] as const).map((role) =>
        retests.filter((one) => one.role === role),
      ) as [Retest[], Retest[]];
      const shareAt = (id: number): number =>
        medianOf(own.filter((one) => one[side] === id).map((one) => this.shareOf({ ...one, figure: one.gbps })));
      const least = leastOf(ids.map(shareAt));
      const slow = ids.filter((id) => shareAt(id) < (1 + least) / 2);
      for (const id of slow) fabric.slowTogether[side].add(id);
      const turns = own.length / ids.length;
      const [measured, control] = [own, controls].map((some) => sumOf(some, ({ gbps }) => gbps ?? 0) / turns) as [
        number,
        number,
      ];
      const expected = sumOf(own, (one) => this.expectedOf(one)) / turns;
      const partners = hostNamesOf(
        fabric,
        own.map((one) => one[otherSide(side)]),
      );
      const evidence = [
        `${side === 'from' ? 'Sending' : 'Receiving'} on ${counted(ids.length, 'adapter')} at once, retested ${turns} times with ${partners}: ${formatGbps(measured)}, against ${formatGbps(expected)} one by one. Sound hosts gave ${formatGbps(control)} with the same partners.`,
        `What fell short: ${listSome(
          slow.map((id) => `${fabric.port(id).device} at ${percentOf(shareAt(id), 1)}`),
          8,
        )}.`,
      ];
      return { slow, evidence, figures: { expected, measured, control } };
    });
    const [{ host, side }] = sides as [HostSide & Settled];
    const follows = sides.length > 1 ? 'host' : side === 'from' ? 'sending' : 'receiving';
    return {
      question: 'host',
      symptom: 'slow',
      follows,
      members: [...new Set(parts.flatMap(({ slow }) => slow))],
      headline: `${host} is slow${follows === 'host' ? '' : ` at ${follows}`} with all its adapters at once, although each is sound alone.`,
      evidence: parts.flatMap(({ evidence }) => evidence),
      remedy: PCIE,
      figures: parts[0]?.figures,
      flows: sides[0]?.flows,
      retests: sides.flatMap(({ retests }) => retests),
    };
  }
}

/** After `askPorts`, whose rounds it reads. Adapters that the CPU plays share it by their nature, and are left out. */
export async function* askHosts(fabric: Fabric): Study<Answer> {
  const question = new HostQuestion(fabric);
  yield* question.ask();
  return question.answer;
}
