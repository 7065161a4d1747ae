// The checks that send traffic, in their order, and what follows each: counters, broken paths and lost hosts.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { AcceptanceCheck } from '../../../src-shared/model/acceptance/checks.ts';
import type { AdapterFigures } from '../../../src-shared/model/acceptance/record.ts';
import type { Suspect } from '../../../src-shared/model/fabric/check.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { askPaths } from '../fabric/questions/pairs.ts';
import { brokenSuspects } from '../fabric/questions/reach.ts';
import type { Study } from '../study.ts';
import { checkCollective } from './checks/collective.ts';
import { checkGpu } from './checks/gpu.ts';
import { checkIntegrity } from './checks/integrity.ts';
import { checkBandwidth, checkFabric, checkLatency, checkReachability } from './checks/ports.ts';
import { CounterWatch } from './counters.ts';
import { earlierCause } from './ledger.ts';
import { accuse, takeAnswer } from './suspects.ts';
import type { Checked, Testbed, TrafficCheck } from './testbed.ts';

export const trafficChecks: [AcceptanceCheck, TrafficCheck][] = [
  ['reachability', checkReachability],
  ['bandwidth', checkBandwidth],
  ['latency', checkLatency],
  ['gpu', checkGpu],
  ['integrity', checkIntegrity],
  ['fabric', checkFabric],
  ['collective', checkCollective],
];

const NO_FIGURE = 'It had no sound partner, or too little completed in time to measure it.';

/** What an adapter says of itself is its fault. A lost login or a limit on memory says nothing about it. */
const isAdaptersFault = ({ kind, code }: Problem): boolean => kind === 'device' || code === 'device-objects-refused';

export class TrafficChecks {
  private readonly counters: CounterWatch;
  private readonly suspects: Suspect[] = [];
  private readonly toldBroken = new Set<string>();
  private readonly toldLosses = new Map<number, number>();

  /** `onCheck` is called as each begins. */
  constructor(
    private readonly bed: Testbed,
    private readonly skipped: readonly AcceptanceCheck[],
    private readonly onCheck: (check: AcceptanceCheck) => void,
  ) {
    this.counters = new CounterWatch(bed);
  }

  async *run(): Study<void> {
    const { bed, skipped } = this;
    const isWanted = (check: AcceptanceCheck): boolean => !skipped.includes(check);
    // A path that is dead then shows when its traffic fails.
    if (!isWanted('reachability')) for (const member of bed.fabric.members) member.reachTested = true;
    for (const [check, run] of trafficChecks) {
      // The load is judged by what each port carries alone.
      if (isWanted(check) || (check === 'bandwidth' && isWanted('fabric'))) yield* this.make(check, run);
      if (check !== 'fabric') continue;
      // Only now, since a leaf's fault explains the slow paths through it.
      for (const metric of (['bandwidth', 'latency'] as const).filter(isWanted))
        takeAnswer(bed, yield* askPaths(bed.fabric, metric, this.suspects), metric);
      this.tellBroken();
      this.tellLost();
    }
    const { unreadCount } = this.counters;
    if (unreadCount > 0 && trafficChecks.some(([check]) => isWanted(check)))
      bed.notes.push(`The error counters of ${counted(unreadCount, 'port')} could not be read, and were not judged.`);
  }

  private async *make(check: AcceptanceCheck, run: TrafficCheck): Study<void> {
    const { bed, counters } = this;
    const { tester } = bed;
    bed.check = check;
    bed.met.clear();
    this.onCheck(check);
    const wereThere = new Set(bed.ids.filter((id) => tester.has(id)));
    yield* counters.before();
    const checked = yield* run(bed);
    const rises = yield* counters.after();
    // One that is left out is made only for a later one, which is told of what broke or was lost here.
    const isWanted = !this.skipped.includes(check);
    if (isWanted) this.tellBroken();
    for (const answer of checked.answers ?? []) {
      this.suspects.push(...answer.suspects);
      takeAnswer(bed, answer);
    }
    if (isWanted) this.tellLost();
    counters.add(rises);
    if (isWanted) counters.judge(rises);
    for (const id of bed.ids) this.conclude(id, checked, wereThere.has(id) && tester.has(id));
  }

  /** Any check's traffic can break a path. */
  private tellBroken(): void {
    const { bed, toldBroken } = this;
    const broken = bed.fabric.paths.filter(({ state }) => state !== 'ok');
    const at = groupBy(
      broken.flatMap((path) => [path.from, path.to].map((id) => ({ id, path }))),
      ({ id }) => id,
    );
    for (const suspect of broken.length > 0 ? brokenSuspects(bed.fabric) : []) {
      const { symptom, follows, rail, members } = suspect;
      if (toldBroken.size === toldBroken.add(`${symptom} ${follows} ${rail} ${members.join()}`).size) continue;
      const own =
        members.length > 0 ? [...new Set(members.flatMap((id) => at.get(id)?.map(({ path }) => path) ?? []))] : broken;
      accuse(bed, suspect, own);
    }
  }

  private tellLost(): void {
    const { bed, toldLosses } = this;
    const ids = bed.ids.filter((id) => bed.tester.lossesOf(id) > (toldLosses.get(id) ?? 0));
    for (const id of ids) toldLosses.set(id, bed.tester.lossesOf(id));
    const causeOf = (id: number) => bed.tester.attendance.causes.get(id) as Problem;
    const byCause = groupBy(ids, (id) => (isAdaptersFault(causeOf(id)) ? id : bed.fabric.port(id).host));
    for (const own of byCause.values()) {
      const [id] = own;
      const { code, message, remedy = null } = causeOf(id);
      const [path] = bed.fabric.pathsFrom(id, 'from', 'bandwidth', (other) => bed.isSound(other));
      const command = path ? bed.bandwidthCommand([bed.fabric.flow(path)]) : bed.setting.commands.ofCheck(bed.check);
      const about = { code, remedy, evidence: [], command };
      const figures = { expected: 'an adapter that carries its traffic to the end', measured: 'one that failed' };
      if (isAdaptersFault(causeOf(id))) bed.charge(own, { ...about, ...figures, message });
      else
        bed.charge(
          own,
          { ...about, message: `dropped out in the ${bed.check} check: ${message}` },
          bed.check,
          'untested',
        );
    }
  }

  private conclude(id: number, { resultOf }: Checked, wasThere: boolean): void {
    const { bed } = this;
    const { adapter } = bed.port(id);
    const result = resultOf(id);
    const note = earlierCause(adapter) ?? NO_FIGURE;
    const away = {
      status: 'untested',
      note: `It had dropped out: ${bed.tester.attendance.causes.get(id)?.message}`,
    } as const;
    bed.setting.ledger.mark(
      adapter,
      bed.check,
      wasThere || result?.status === 'not-applicable' ? (result ?? { status: 'untested', note }) : away,
    );
    for (const [name, figure] of Object.entries(bed.fabric.figuresOf(id)))
      if (figure) adapter.figures[name as keyof AdapterFigures] = figure;
  }
}
