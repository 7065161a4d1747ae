// What the checks that send traffic share: the ports, the bench that measures them, and the way to charge a fault.
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { AcceptanceCheck } from '../../../src-shared/model/acceptance/checks.ts';
import type { AcceptanceFinding, AcceptedAdapter, CheckResult } from '../../../src-shared/model/acceptance/record.ts';
import type { AcceptanceSpec } from '../../../src-shared/model/acceptance/spec.ts';
import type { Direction, Flow } from '../../../src-shared/model/fabric/check.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { Bench } from '../fabric/bench.ts';
import { type Effort, loads, PING_BYTES } from '../fabric/experiments.ts';
import { isSoftRoce } from '../fabric/members.ts';
import { type Answer, Fabric, USUAL_LIMITS } from '../fabric/questions/fabric.ts';
import { Tester } from '../fabric/tester.ts';
import type { Study } from '../study.ts';
import type { Enrolled, Port } from './enrol.ts';
import { earlierCause, type Ledger } from './ledger.ts';
import type { Commands } from './reproduce.ts';

/** Of the faults of one check that are charged to no host. A fabric that is broken all over has millions. */
const MOST_FABRIC_FAULTS = 200;

export interface TestbedSetting extends Enrolled {
  ledger: Ledger;
  commands: Commands;
  spec: AcceptanceSpec;
  thresholds: readonly string[];
  /** In a retest, the adapters that have passed. */
  passedBefore: readonly AcceptedAdapter[];
  timeNs: number;
  seed: number;
  signal: AbortSignal;
  onActivity: (activity: string) => void;
  onWarning: (warning: Problem) => void;
}

/** What a check ends with. Whatever it has charged by then outweighs `resultOf`. */
export interface Checked {
  answers?: Answer[];
  /** Undefined for a port that it did not test. */
  resultOf: (id: number) => Required<CheckResult> | undefined;
}

export type TrafficCheck = (bed: Testbed) => Study<Checked>;

export type Fault = Pick<
  AcceptanceFinding,
  'code' | 'message' | 'remedy' | 'evidence' | 'expected' | 'measured' | 'control' | 'command'
>;

export class Testbed {
  readonly fabric: Fabric;
  readonly tester: Tester;
  readonly effort: Effort;
  readonly ids: number[];
  readonly notes: string[] = [];
  readonly leftOut: string[] = [];
  /** The ports below each leaf whose uplinks are at fault. */
  readonly faultyLeaves: number[][] = [];
  /** The one that is going on. */
  check: AcceptanceCheck = 'reachability';
  /** By member id, those with which it has had traffic in that check. */
  readonly met = new Map<number, Set<number>>();
  private readonly fabricFaults = new Map<AcceptanceCheck, number>();

  constructor(readonly setting: TestbedSetting) {
    const { followers, members, ports, timeNs, seed, spec, signal, onActivity, onWarning } = setting;
    this.ids = [...members.keys()];
    this.effort = { timeNs, load: members.some(({ device }) => isSoftRoce(device)) ? 'softRoce' : 'usual' };
    const guids = ports.map(({ adapter }) => adapter.identity.guid);
    const tester = new Tester({
      ...this.effort,
      followers,
      guids,
      signal,
      onWarning,
      onRound: ({ activity }) => onActivity(activity),
    });
    const meet = (flows: readonly (Direction & { figure: number | null })[]): void =>
      this.meet(flows.filter(({ figure }) => figure !== null));
    const bench: Bench = {
      async *measure(round) {
        const outcomes = yield* tester.measure(round);
        meet(round.flows.map((flow, index) => ({ ...flow, figure: outcomes[index]?.figure ?? null })));
        return outcomes;
      },
      reach: (activity, pairs) => tester.reach(activity, pairs),
      has: (id) => tester.has(id),
      lossesOf: (id) => tester.lossesOf(id),
      recall: () => tester.recall(),
    };
    this.tester = tester;
    this.fabric = new Fabric({
      members,
      bench,
      seed,
      limits: { ...USUAL_LIMITS, oversubscription: spec.oversubscription ?? null },
    });
  }

  port(id: number): Port {
    return this.setting.ports[id] as Port;
  }

  aliasOf(id: number): string {
    return this.fabric.port(id).alias;
  }

  meet(paths: readonly Direction[]): void {
    for (const { from, to } of paths) {
      entryOf(this.met, from, () => new Set()).add(to);
      entryOf(this.met, to, () => new Set()).add(from);
    }
  }

  /** It is there, and no earlier check speaks against its traffic. Only such ports take part where one holds up another. */
  isSound(id: number): boolean {
    return this.tester.has(id) && !this.fabric.cutOff.has(id) && earlierCause(this.port(id).adapter) === undefined;
  }

  /** The least payload that the spec asks of this port. */
  leastGbps(id: number): number | undefined {
    const [share, { linkGbps }] = [this.setting.spec.lineRateShare, this.port(id)];
    return share && linkGbps && share * linkGbps;
  }

  /** A fault of one port, or of several ports of one host. */
  charge(ids: readonly number[], fault: Fault, check = this.check, status: AcceptanceFinding['status'] = 'fail'): void {
    const { host, group } = this.fabric.port(ids[0] as number);
    const adapters = ids.map((id) => this.port(id).adapter);
    const own = adapters.length === 1 && { device: adapters[0]?.device, rail: adapters[0]?.rail };
    this.setting.ledger.add({ subject: { host, group, ...own }, status, check, ...fault }, adapters);
  }

  /** A fault of a leaf, a rail or a path. Its ports are not cleared, unless `areCleared` by other measurements. */
  chargeFabric(
    ids: readonly number[],
    fault: Fault & { subject: Pick<AcceptanceFinding['subject'], 'group' | 'rail'> },
    { check = this.check, areCleared = false }: { check?: AcceptanceCheck; areCleared?: boolean } = {},
  ): void {
    const { ledger } = this.setting;
    const count = (this.fabricFaults.get(check) ?? 0) + 1;
    this.fabricFaults.set(check, count);
    const involves = [...new Set(ids.map((id) => this.fabric.port(id).host))];
    if (count <= MOST_FABRIC_FAULTS) ledger.add({ ...fault, status: 'fail', check, involves });
    if (count === MOST_FABRIC_FAULTS + 1) {
      const message = `The ${check} check found more faults of the fabric than the ${MOST_FABRIC_FAULTS} that are listed.`;
      ledger.add({ subject: {}, code: 'more-faults', status: 'fail', check, message, remedy: null, evidence: [] });
    }
    const note = `Not cleared, and not shown to be the cause: ${fault.message}`;
    for (const id of areCleared ? [] : ids) ledger.mark(this.port(id).adapter, check, { status: 'untested', note });
  }

  /** `bw` on these flows, loaded as here. */
  bandwidthCommand(flows: readonly Flow[], more: readonly (string | number)[] = []): string {
    const { leastOutstanding, outstandingPerQp, timeout } = loads[this.effort.load];
    const qps = Math.max(...flows.map(({ queuePairs }) => queuePairs));
    const depth = Math.max(outstandingPerQp, Math.ceil(leastOutstanding / qps));
    const patience = this.effort.load === 'usual' ? [] : ['-u', timeout];
    return this.setting.commands.of(['bw', ...this.flowWords(flows), '-q', qps, '-t', depth, ...patience, ...more]);
  }

  latencyCommand(flow: Flow, mostNs: number): string {
    const words = ['lat', ...this.flowWords([flow]), '--op', 'send', '-s', PING_BYTES, '-I', 0];
    return this.setting.commands.of([...words, '--threshold', `p50<=${Number((mostNs / 1000).toPrecision(3))}us`]);
  }

  private flowWords(flows: readonly Flow[]): string[] {
    return flows.flatMap(({ from, to, label }) => ['--flow', `${this.aliasOf(from)},${this.aliasOf(to)},${label}`]);
  }
}
