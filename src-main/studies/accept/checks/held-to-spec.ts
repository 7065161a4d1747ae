// Holds each port to the bandwidth or latency of the spec, and of any threshold. The questions only hold ports to each other.

import { groupBy } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { formatNs } from '../../../../src-shared/common/units.ts';
import type { AcceptedAdapter } from '../../../../src-shared/model/acceptance/record.ts';
import type { Metric } from '../../../../src-shared/model/fabric/check.ts';
import { formatFigure } from '../../../../src-shared/model/fabric/figures.ts';
import { parseThreshold } from '../../../findings/threshold.ts';
import {
  type Answer,
  aloneFigure,
  type MeasuredFlow,
  otherSide,
  SIDES,
  type Side,
} from '../../fabric/questions/fabric.ts';
import { latencyMargin } from '../../fabric/questions/latency.ts';
import { once, sparsely, type Trial } from '../../fabric/questions/retests.ts';
import { PORT_REMEDY } from '../../fabric/questions/words.ts';
import type { Study } from '../../study.ts';
import { atLeast } from '../reproduce.ts';
import { meetsSpec, specFigure } from '../suspects.ts';
import type { Fault, Testbed } from '../testbed.ts';

const TRIES = 3;
/** Partners are in the port's own group, where flows do not contend. */
const PORTS_PER_FLOW = 4;
const SHARED =
  'Look at what the hosts share: flow control, traffic class, MTU, IOMMU and BIOS, and at the figure in the spec.';

interface Miss {
  id: number;
  side: Side;
  flows: MeasuredFlow[];
}

interface Limit {
  code: Fault['code'];
  /** Reads on from "misses". */
  name: string;
  of: (id: number) => number | undefined;
  expected: (id: number) => string | undefined;
}

class SpecTest {
  constructor(
    private readonly bed: Testbed,
    private readonly metric: Metric,
    private readonly limit: Limit,
  ) {}

  async *run(answers: readonly Answer[]): Study<void> {
    const { bed, metric } = this;
    const { fabric } = bed;
    // Those have been retested beside a control, and fail for that.
    const accused = new Set(
      answers.flatMap(({ suspects }) =>
        suspects.flatMap((one) => (one.question === 'port' && !meetsSpec(bed, one) ? one.members : [])),
      ),
    );
    const misses = fabric
      .usable(bed.ids)
      .filter(
        (id) =>
          !accused.has(id) &&
          bed.port(id).adapter.checks[bed.check].status !== 'fail' &&
          this.limit.of(id) !== undefined,
      )
      .flatMap((id) =>
        (metric === 'bandwidth' ? SIDES : (['from'] as const)).map((side): Miss => ({ id, side, flows: [] })),
      )
      .filter(({ id, side }) => this.bestOf(id, side) !== null && !this.meets(id, side));
    const round = { activity: 'Retesting ports that missed a limit', metric, portsPerFlow: PORTS_PER_FLOW };
    yield* sparsely(
      fabric,
      round,
      misses.map((miss) => this.retest(miss)),
    );
    const left = misses.filter(({ id, side }) => !this.meets(id, side));
    for (const [id, own] of groupBy(left, (miss) => miss.id)) this.judge(id, own);
  }

  private figureAt(side: Side) {
    return this.metric === 'bandwidth' ? aloneFigure[side] : 'latencyNs';
  }

  private bestOf(id: number, side: Side): number | null {
    return this.bed.fabric.figuresOf(id)[this.figureAt(side)];
  }

  private allows(id: number, figure: number | null): boolean {
    const limit = this.limit.of(id);
    return figure !== null && limit !== undefined && (this.metric === 'bandwidth' ? figure >= limit : figure <= limit);
  }

  private meets(id: number, side: Side): boolean {
    return this.allows(id, this.bestOf(id, side));
  }

  /** Where no partner meets the spec either, one try shows as much as three. */
  private *retest(miss: Miss): Trial<void> {
    const {
      bed: { fabric },
      metric,
    } = this;
    const { id, side } = miss;
    const all = fabric.pathsFrom(id, side, metric, () => true);
    const sound = all.filter((path) => this.meets(path[otherSide(side)], otherSide(side)));
    const paths =
      sound.length > 0 ? Array.from({ length: TRIES }, (_, turn) => sound[turn % sound.length]) : all.slice(0, 1);
    for (const path of paths) {
      if (!path || this.meets(id, side)) return;
      const [flow] = yield* once(fabric, [path]);
      if (!flow?.figure) return;
      miss.flows.push(flow);
      for (const end of SIDES) {
        const best = this.bestOf(flow[end], end) ?? flow.figure;
        fabric.figuresOf(flow[end])[this.figureAt(end)] = (metric === 'bandwidth' ? Math.max : Math.min)(
          best,
          flow.figure,
        );
      }
    }
  }

  private judge(id: number, misses: readonly [Miss, ...Miss[]]): void {
    const { bed, metric } = this;
    const [worst] = misses
      .filter(({ flows }) => flows.length > 0)
      .sort((a, b) => Number(this.bestOf(id, a.side)) - Number(this.bestOf(id, b.side)));
    const [limit, { adapter }] = [this.limit.of(id) as number, bed.port(id)];
    if (!worst)
      return bed.setting.ledger.mark(adapter, bed.check, {
        status: 'untested',
        note: 'It missed a limit beside other traffic, and could not be retested alone.',
      });
    const { side, flows } = worst;
    const [flow, far] = [flows.at(-1) as MeasuredFlow, otherSide(side)];
    const partner = flow[far];
    const figure = (port: number, at: Side): string => formatFigure(this.bestOf(port, at) as number, metric);
    const doing = misses.map(
      (miss) => `${miss.side === 'from' ? 'sends' : 'receives'} at most ${figure(id, miss.side)}`,
    );
    const isCleared = this.meets(partner, far);
    const fault: Fault = {
      code: this.limit.code,
      message: `${bed.aliasOf(id)} ${metric === 'bandwidth' ? doing.join(' and ') : `takes at least ${figure(id, side)} for half a round trip`}, which misses ${this.limit.name}.`,
      remedy: isCleared ? PORT_REMEDY : SHARED,
      evidence: [
        `Retested alone: ${flows.map((one) => `${formatFigure(one.figure as number, metric)} with ${bed.aliasOf(one[far])}`).join(', ')}.`,
        ...(isCleared ? [] : ['Its partner misses it too, so the cause may be one that they share.']),
      ],
      expected: this.limit.expected(id),
      measured: figure(id, side),
      control: isCleared ? `${bed.aliasOf(partner)} gave ${figure(partner, far)} with another port.` : undefined,
      command:
        metric === 'bandwidth'
          ? bed.bandwidthCommand([flow], atLeast('throughput', limit))
          : bed.latencyCommand(flow, limit),
    };
    const { ids } = bed.fabric.railOf(id);
    // Of two ports that have only each other, either may be the cause. The first speaks for both.
    if (isCleared || bed.fabric.usable(ids).length > 2) bed.charge([id], fault);
    else if (adapter.checks[bed.check].note === undefined)
      bed.chargeFabric([id, partner], { ...fault, subject: { rail: adapter.rail } });
  }
}

/** A retest's few partners, or partners that have slowed too, would otherwise set a milder standard than the delivery did. */
function ofDelivery(bed: Testbed, metric: Metric): Limit {
  const { fabric, setting } = bed;
  const figuresOf = ({ figures }: AcceptedAdapter): number[] =>
    (metric === 'bandwidth' ? [figures.sendGbps, figures.receiveGbps] : [figures.latencyNs]).flatMap(
      (one) => one ?? [],
    );
  const limits = new Map(
    [...groupBy(setting.passedBefore, ({ ceilingGbps }) => ceilingGbps)].flatMap(([ceilingGbps, alike]) => {
      const figures = alike.flatMap(figuresOf);
      // A software device's figures follow whatever else its host does.
      if (ceilingGbps === undefined || figures.length === 0) return [];
      const usual = medianOf(figures);
      const limit = usual * (metric === 'bandwidth' ? fabric.limits.leastShare : latencyMargin(fabric, usual));
      const words = `at ${metric === 'bandwidth' ? 'least' : 'most'} ${formatFigure(limit, metric)}`;
      return [
        [
          ceilingGbps,
          { limit, words: `${words} (the usual port that passed gave ${formatFigure(usual, metric)})` },
        ] as const,
      ];
    }),
  );
  const own = (id: number) => limits.get(bed.port(id).adapter.ceilingGbps ?? 0);
  return {
    code: metric === 'bandwidth' ? 'path-slow' : 'path-latency',
    name: 'the standard of the ports that passed',
    of: (id) => own(id)?.limit,
    expected: (id) => own(id)?.words,
  };
}

/** A threshold in % is of a baseline's mean, and so is no one port's. */
function limitsOf(bed: Testbed, metric: Metric): Limit[] {
  const { spec, thresholds } = bed.setting;
  const isBandwidth = metric === 'bandwidth';
  const ofSpec: Limit = {
    code: 'below-spec',
    name: 'the spec',
    of: (id) => (isBandwidth ? bed.leastGbps(id) : spec.latencyNs),
    expected: (id) => (isBandwidth ? specFigure(bed, id) : `at most ${formatNs(spec.latencyNs ?? 0)} (the spec)`),
  };
  const given = thresholds
    .map(parseThreshold)
    .filter(
      ({ result, operator, isRelative }) =>
        !isRelative && (result === 'throughput') === isBandwidth && operator.startsWith('>') === isBandwidth,
    );
  const isStated = (isBandwidth ? spec.lineRateShare : spec.latencyNs) !== undefined;
  return [
    isStated ? ofSpec : ofDelivery(bed, metric),
    ...given.map(
      ({ text, amount }): Limit => ({ code: 'threshold', name: text, of: () => amount, expected: () => text }),
    ),
  ];
}

export async function* holdToSpec(bed: Testbed, metric: Metric, answers: readonly Answer[]): Study<void> {
  for (const limit of limitsOf(bed, metric)) yield* new SpecTest(bed, metric, limit).run(answers);
}
