// The questions of a fabric check, in their order.
import type { LoadFigures } from '../../../../src-shared/model/fabric/check.ts';
import type { Study } from '../../study.ts';
import type { Answer, Fabric } from './fabric.ts';
import { askHosts } from './hosts.ts';
import { canInferGroups, FIRST_INFERENCE_ROUNDS, inferGroups } from './infer-groups.ts';
import { askLatency } from './latency.ts';
import { askLoad } from './load.ts';
import { acrossRailsCount, withinRailsCount } from './load-rounds.ts';
import { neighbourRounds } from './neighbours.ts';
import { askPaths, measureAllPairs, pairRoundCount } from './pairs.ts';
import { askPorts } from './ports.ts';
import { brokenSuspects, reachRoundCount, testReach } from './reach.ts';

/** How many rounds a check has if nothing stands out. `setUp` are those that only connect, or are not numbered. */
export function plannedRounds(fabric: Fabric, quick: boolean): { bandwidth: number; latency: number; setUp: number } {
  const latency = neighbourRounds(fabric).length + (quick ? 0 : pairRoundCount(fabric));
  const across = acrossRailsCount(fabric);
  return {
    bandwidth: latency + withinRailsCount(fabric, quick) + across,
    latency,
    setUp: reachRoundCount(fabric) + Math.sign(across) + (canInferGroups(fabric) ? FIRST_INFERENCE_ROUNDS : 0),
  };
}

export class Questions {
  load: LoadFigures | undefined;
  private readonly answers = new Map<string, Answer>();

  constructor(
    private readonly fabric: Fabric,
    private readonly quick: boolean,
  ) {}

  /** What is known so far, also of a check that was cut short. */
  get answer(): Answer {
    const all = [...this.answers.values()];
    return {
      suspects: [...brokenSuspects(this.fabric), ...all.flatMap(({ suspects }) => suspects)],
      unsettled: all.flatMap(({ unsettled }) => unsettled),
      notes: all.flatMap(({ notes }) => notes),
      leftOut: all.flatMap(({ leftOut }) => leftOut),
    };
  }

  /** Returns the members that missed a part of it. */
  async *ask(): Study<number[]> {
    const { fabric } = this;
    const { bench } = fabric;
    const ids = [...fabric.members.keys()];
    yield* this.askOnce(canInferGroups(fabric));
    const missed = ids.filter((id) => bench.lossesOf(id) > 0);
    if (missed.length > 0) yield* bench.recall();
    if (!missed.some((id) => bench.has(id))) return missed;
    // Paths that have their figures are not measured again.
    const lossesBefore = ids.map((id) => (bench.has(id) ? bench.lossesOf(id) : -1));
    yield* this.askOnce(false);
    return ids.filter((id) => bench.lossesOf(id) !== lossesBefore[id]);
  }

  private async *askOnce(infers: boolean): Study<void> {
    const { fabric, answers, quick } = this;
    yield* testReach(fabric);
    if (infers) yield* inferGroups(fabric);
    answers.set('ports', yield* askPorts(fabric));
    answers.set('hosts', yield* askHosts(fabric));
    answers.set('latency', yield* askLatency(fabric));
    const load = yield* askLoad(fabric, quick);
    answers.set('load', load);
    this.load = load.figures;
    if (!quick) yield* measureAllPairs(fabric);
    const earlier = ['latency', 'load'].flatMap((name) => answers.get(name)?.suspects ?? []);
    for (const metric of ['bandwidth', 'latency'] as const)
      answers.set(`${metric} of paths`, yield* askPaths(fabric, metric, earlier));
  }
}
