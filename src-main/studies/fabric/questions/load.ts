// Does the fabric carry the load? Contention that all groups have alike is a figure, and only a difference between
// them, or from a stated oversubscription, is a fault.
import { groupBy, leastOf, sumOf } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import type { Direction, LoadFigures } from '../../../../src-shared/model/fabric/check.ts';
import { TCP_DEVICE } from '../../../../src-shared/model/hosts/inventory.ts';
import type { Study } from '../../study.ts';
import { shifted } from '../schedule.ts';
import { type Answer, aloneFigure, emptyAnswer, type Fabric, SIDES, togetherFigure } from './fabric.ts';
import { AFTER_HASHING, belowOthers, belowStated, type LoadedFlow, uplinksOf } from './leaves.ts';
import { groupCountOf, routedRounds, withinRails, withinRailsCount } from './load-rounds.ts';
import { leafSuspects, oversubscribed, unlistedGroup } from './load-words.ts';
import { findThinUplinks } from './thin-uplinks.ts';
import { hostNamesOf } from './words.ts';

/** Where the rounds that confirm a shortfall send: see `withinRails`. */
const CONFIRMING = [0.25, 0.75];
/** Of the usual port, for ports whose groups are unknown. Single ports scatter more than a leaf's sum does. */
const LEAST_UNGROUPED_SHARE = 0.75;

export interface LoadAnswer extends Answer {
  figures: LoadFigures;
}

/** The ports that stay far below the rest under load, whoever their partners are. */
export interface LowPorts {
  ids: number[];
  flows: LoadedFlow[];
  share: number;
  usualShare: number;
}

class LoadQuestion {
  readonly answer: LoadAnswer = { ...emptyAnswer(), figures: { rails: [], groupPairs: [] } };
  private readonly rounds: LoadedFlow[][] = [];

  constructor(private readonly fabric: Fabric) {}

  async *ask(quick: boolean): Study<void> {
    const { fabric, answer, rounds } = this;
    const count = withinRailsCount(fabric, quick);
    for (let round = 0; round < count; round++)
      yield* this.load('loading the uplinks', withinRails(fabric, round / (count - 1)));
    const routed = yield* routedRounds(fabric, answer);
    for (const paths of routed) yield* this.load('loading the routes between rails', paths);
    const shortfalls = () => {
      const all = uplinksOf(fabric, rounds);
      return { all, others: belowOthers(fabric, all), stated: belowStated(fabric, all), ports: this.lowPorts() };
    };
    let short = shortfalls();
    if (short.others.length + short.stated.length + short.ports.length > 0) {
      const again = [...(count > 0 ? CONFIRMING.map((reach) => withinRails(fabric, reach)) : []), ...routed];
      for (const paths of again) yield* this.load('Loading the uplinks again', paths, true);
      short = shortfalls();
    }
    answer.figures = this.figures();
    const { all, others, stated } = short;
    const ports = yield* this.fastWithEachOther(short.ports);
    const isGeneral = 2 * stated.length > all.length;
    const low = [
      ...others,
      ...(isGeneral
        ? []
        : stated.filter((one) => !others.some(({ leaf, side }) => leaf === one.leaf && side === one.side))),
    ];
    // A connection of the tcp device has no label that would lead it the same way twice.
    const thin =
      fabric.port(0).device === TCP_DEVICE
        ? []
        : yield* findThinUplinks(fabric, rounds, new Set(low.map(({ leaf }) => leaf.key)));
    answer.suspects.push(...leafSuspects(fabric, all, low, thin), ...ports.map((one) => unlistedGroup(fabric, one)));
    this.holdToStated(isGeneral);
    this.noteLimits(all.length);
  }

  private offeredBy(path: Direction): number {
    const { fabric } = this;
    const limits = SIDES.flatMap((side) => {
      const id = path[side];
      const figures = fabric.figuresOf(id);
      return [
        fabric.standardOf(id),
        fabric.port(id).slotShareGbps,
        fabric.slowAlone[side].has(id) ? figures[aloneFigure[side]] : null,
        fabric.slowTogether[side].has(id) ? figures[togetherFigure[side]] : null,
      ];
    });
    return leastOf(limits.flatMap((gbps) => gbps ?? []));
  }

  private async *load(activity: string, paths: readonly Direction[], isExtra = false): Study<void> {
    const { fabric } = this;
    const flows = paths.filter(({ from }) => fabric.standardOf(from) !== undefined).map((path) => fabric.flow(path));
    const measured = yield* fabric.measure({ activity, metric: 'bandwidth', flows, isExtra, perQueuePair: true });
    this.rounds.push(
      measured.flatMap(({ figure, ...flow }) =>
        figure === null ? [] : { ...flow, figure, offeredGbps: this.offeredBy(flow) },
      ),
    );
    for (const { from, to, error } of measured) {
      if (error && fabric.port(from).rail !== fabric.port(to).rail)
        this.answer.unsettled.push({
          members: [from, to],
          what: `traffic between rails from ${fabric.port(from).alias} to ${fabric.port(to).alias}, which failed (${error})`,
        });
    }
  }

  private isWithinRail({ from, to }: Direction): boolean {
    return this.fabric.port(from).rail === this.fabric.port(to).rail;
  }

  private lowPorts(): LowPorts[] {
    const { fabric } = this;
    const flows = groupCountOf(fabric) > 0 ? [] : this.rounds.flat().filter((flow) => this.isWithinRail(flow));
    return [...groupBy(flows, ({ from }) => fabric.port(from).rail).values()].flatMap((onRail) => {
      const bests = SIDES.flatMap((side) =>
        [...groupBy(onRail, (flow) => flow[side])].map(([id, own]) => ({
          id,
          own,
          share: Math.max(...own.map(({ figure, offeredGbps }) => figure / offeredGbps)),
        })),
      );
      const usualShare = medianOf(bests.map(({ share }) => share));
      const low = bests.filter(({ share }) => share < LEAST_UNGROUPED_SHARE * usualShare);
      const ids = [...new Set(low.map(({ id }) => id))].sort((a, b) => a - b);
      if (ids.length < 2) return [];
      const leaving = onRail.filter(({ from, to }) => ids.includes(from) && !ids.includes(to));
      const lastOfEach = [...new Map(leaving.map((flow) => [flow.from, flow])).values()];
      return { ids, flows: lastOfEach, share: medianOf(low.map(({ share }) => share)), usualShare };
    });
  }

  /** Only hosts on one switch are. Others may be low only because chance never gave them a partner on their own. */
  private async *fastWithEachOther(sets: readonly LowPorts[]): Study<LowPorts[]> {
    const { fabric } = this;
    const flows = sets.flatMap(({ ids }) =>
      shifted(ids, ids, 1)
        .filter((path) => fabric.works(path))
        .map((path) => fabric.flow(path)),
    );
    const measured = yield* fabric.measure({
      activity: 'Testing slow hosts with each other',
      metric: 'bandwidth',
      flows,
      isExtra: true,
    });
    return sets.filter(({ ids }) => {
      const shares = measured
        .filter(({ from }) => ids.includes(from))
        .map((flow) => (flow.figure ?? 0) / this.offeredBy(flow));
      if (medianOf(shares) >= LEAST_UNGROUPED_SHARE) return true;
      this.answer.unsettled.push({
        what: `the traffic under load of ${hostNamesOf(fabric, ids)}, whose groups are not known`,
        members: ids,
      });
      return false;
    });
  }

  private figures(): LoadFigures {
    const { fabric } = this;
    const shareOf = (flows: readonly LoadedFlow[]): number =>
      sumOf(flows, ({ figure }) => figure) /
      sumOf(flows, ({ from }) => fabric.railOf(from).ceilingGbps ?? (fabric.standardOf(from) as number));
    const rails = fabric.rails.map(({ number }) => {
      const worst = (isWithin: boolean): number | null => {
        const own = this.rounds.map((round) =>
          round.filter((flow) => fabric.port(flow.from).rail === number && this.isWithinRail(flow) === isWithin),
        );
        const shares = own.filter(({ length }) => length > 0).map(shareOf);
        return shares.length > 0 ? leastOf(shares) : null;
      };
      return { rail: number, bisectionShare: worst(true), crossRailShare: worst(false) };
    });
    const between = this.rounds
      .flat()
      .filter((flow) => this.isWithinRail(flow) && fabric.port(flow.from).group !== undefined);
    const groupPairs = [
      ...groupBy(between, ({ from, to }) => `${fabric.leafOf(from)}\n${fabric.leafOf(to)}`).values(),
    ].map((flows) => {
      const [from, to] = [fabric.port(flows[0].from), fabric.port(flows[0].to)];
      return { rail: from.rail, from: from.group ?? '', to: to.group ?? '', share: shareOf(flows) };
    });
    return { rails, groupPairs };
  }

  /** Groups that fall short one by one are named as such. This is for a fabric that does so as a whole. */
  private holdToStated(isGeneral: boolean): void {
    const { fabric, answer } = this;
    const { oversubscription } = fabric.limits;
    if (oversubscription === null) return;
    const shares = answer.figures.rails.flatMap(
      ({ bisectionShare, crossRailShare }) => bisectionShare ?? crossRailShare ?? [],
    );
    if (shares.length === 0)
      answer.unsettled.push({
        what: 'the stated oversubscription, since no traffic could be sent between groups',
        members: [],
      });
    else if (isGeneral || (groupCountOf(fabric) < 2 && medianOf(shares) < AFTER_HASHING / oversubscription))
      answer.suspects.push(oversubscribed(medianOf(shares), oversubscription));
  }

  private noteLimits(uplinkCount: number): void {
    const { fabric, answer } = this;
    const groups = groupCountOf(fabric);
    const strays = [...fabric.members.keys()].filter((id) => fabric.port(id).group === undefined);
    if (fabric.areGroupsInferred)
      answer.notes.push(
        `The host list names no groups. ${counted(groups, 'group')} were inferred from a step in latency, and are not known for certain.`,
      );
    if (groups === 0 && this.rounds.length > 0)
      answer.notes.push(
        'The host list names no groups, and the measurements show none, so uplinks were not compared group by group.',
      );
    if (groups > 0 && strays.length > 0)
      answer.notes.push(
        `These hosts are in no group, so their uplinks were not loaded: ${hostNamesOf(fabric, strays)}.`,
      );
    if (groups === 1 && uplinkCount === 0) answer.notes.push('All hosts are in one group, so no uplink was loaded.');
    if (groups > 0 && uplinkCount === 4 && fabric.limits.oversubscription === null)
      answer.notes.push(
        'Two leaves carry only what the weaker can, so their uplinks could not be compared with each other.',
      );
  }
}

/** After `askPorts` and `askHosts`, so that a slow port or host is not charged to its group. */
export async function* askLoad(fabric: Fabric, quick: boolean): Study<LoadAnswer> {
  const question = new LoadQuestion(fabric);
  yield* question.ask(quick);
  return question.answer;
}
