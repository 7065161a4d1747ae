// The fabric check's own questions on the fluid model alone, which takes milliseconds where stand-ins take seconds.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CheckWriter } from '../../src-main/results/fabric/check-writer.ts';
import { newRecordId } from '../../src-main/results/store/folders.ts';
import type { Bench, Outcome } from '../../src-main/studies/fabric/bench.ts';
import { Questions } from '../../src-main/studies/fabric/questions/ask-all.ts';
import { Fabric, USUAL_LIMITS } from '../../src-main/studies/fabric/questions/fabric.ts';
import { verdictOf } from '../../src-main/studies/fabric/verdict.ts';
import { sumOf } from '../../src-shared/common/collections.ts';
import type { CheckMember, CheckPath, Direction, FabricCheck, Flow } from '../../src-shared/model/fabric/check.ts';
import { reversed } from '../../src-shared/model/fabric/figures.ts';
import { VERSION } from '../../src-shared/model/version.ts';
import { flowLabelAt } from '../../src-shared/rdma/traffic/flow-labels.ts';
import type { ModelCluster } from './cluster.ts';
import type { Host } from './hardware.ts';
import { canReach, overheadOf, routeOf } from './routes.ts';
import { rackOf } from './studies.ts';

export interface FluidOptions {
  quick?: boolean;
  listsGroups?: boolean;
  oversubscription?: number;
  /** In place of the model's order. */
  hosts?: Host[];
  /** For what the model has no fault for. `isAlone` says that nothing else ran on the flow's rail. */
  distort?: (flow: Flow, figure: number, round: { metric: string; isAlone: boolean }) => number | Outcome;
  state?: (path: Direction) => CheckPath['state'];
  member?: (id: number) => Partial<CheckMember>;
}

export async function fluidCheck(model: ModelCluster, options: FluidOptions = {}) {
  const { quick = false, listsGroups = true, oversubscription = null, hosts = model.hosts, distort } = options;
  const adapters = hosts.flatMap((host) => host.adapters.filter(({ role }) => role === 'compute'));
  const members = adapters.map(
    (adapter, id): CheckMember => ({
      alias: `${adapter.host.name}/${adapter.name}`,
      host: adapter.host.name,
      rail: adapter.place,
      device: adapter.name,
      address: '',
      mtuBytes: 4096,
      serviceLevel: 0,
      trafficClass: 0,
      ceilingGbps: (sumOf(adapter.members, ({ gbps }) => gbps) * 4096) / (4096 + overheadOf(adapter).wireBytes),
      facts: {},
      errorCounters: [],
      reachTested: false,
      group: listsGroups ? rackOf(adapter.host.group) : undefined,
      cables: adapter.members.length,
      ...options.member?.(id),
    }),
  );
  const stateOf = (path: Direction) =>
    options.state?.(path) ?? (canReach(adapters[path.from], adapters[path.to]) ? 'ok' : 'dead');
  const rounds: string[] = [];

  function bandwidths(flows: readonly Flow[]): Outcome[] {
    const pairs = flows.map(({ from, to, queuePairs, label }) => ({
      from: adapters[from],
      to: adapters[to],
      labels: Array.from({ length: queuePairs }, (_, index) => flowLabelAt(label, index)),
    }));
    return model.fabric
      .measureEachQp(pairs)
      .map((queuePairGbps) => ({ figure: sumOf(queuePairGbps, (gbps) => gbps), queuePairGbps }));
  }
  const latency = ({ from, to, label }: Flow): Outcome => ({
    figure:
      Number(routeOf(adapters[from], adapters[to], label, model.fabric.seed)?.latencyNs) /
      model.fabric.drawShare(adapters[from]),
  });
  const bench: Bench = {
    async *measure({ activity, metric, flows }) {
      rounds.push(activity);
      const outcomes = metric === 'bandwidth' ? bandwidths(flows) : flows.map(latency);
      return yield* answer(
        outcomes.map((outcome, index) => {
          const flow = flows[index];
          if (options.state?.(flow) === 'fails') return { figure: null, error: 'made up' };
          if (!distort) return outcome;
          const isAlone = flows.every(
            (other) => other === flow || members[other.from].rail !== members[flow.from].rail,
          );
          const distorted = distort(flow, Number(outcome.figure), { metric, isAlone });
          return typeof distorted === 'number' ? { ...outcome, figure: distorted } : distorted;
        }),
      );
    },
    reach(activity, pairs) {
      rounds.push(activity);
      const broken: CheckPath[] = [];
      for (const pair of pairs) {
        for (const path of [pair, reversed(pair)]) {
          const state = stateOf(path);
          if (state === 'dead' || state === 'mtu')
            broken.push({ ...path, state, error: 'made up', gbps: null, latencyNs: null, latencyP99Ns: null });
        }
      }
      return answer(broken);
    },
    has: () => true,
    lossesOf: () => 0,
    recall: () => answer(undefined),
  };
  const fabric = new Fabric({ members, bench, seed: model.fabric.seed, limits: { ...USUAL_LIMITS, oversubscription } });
  const questions = new Questions(fabric, quick);
  await questions.ask().next();
  const rails = [...fabric.standards].map(([rail, soundGbps]) => ({ rail, soundGbps }));
  const check = {
    members,
    paths: fabric.paths,
    quick,
    state: 'finished' as const,
    problems: [],
    warnings: [],
    rails,
    load: questions.load,
  };
  return { ...check, rounds, verdict: verdictOf(check, questions.answer) };
}

/** Puts a finished check of the model into a data folder. */
export async function storeFluidCheck(model: ModelCluster, home: string, options: FluidOptions = {}) {
  const { rounds: _rounds, ...found } = await fluidCheck(model, options);
  const now = new Date();
  const times = { startedAt: now.toISOString(), endedAt: now.toISOString(), timeNs: 1e9 };
  const about = { id: newRecordId(now), verbslabVersion: VERSION, leader: { hostname: '', pid: 0 }, target: 'model' };
  const check = {
    ...about,
    ...times,
    tags: [],
    criteria: null,
    seed: model.fabric.seed,
    pathCount: found.paths.length,
    ...found,
  };
  const folder = join(home, 'fabric', check.id);
  mkdirSync(folder, { recursive: true });
  const writer = new CheckWriter({ folder, check });
  await writer.begin();
  for (let first = 0; first < check.paths.length; first += 2048)
    await writer.append(check.paths.slice(first, first + 2048));
  await writer.end();
  return check;
}

async function* answer<Result>(result: Result) {
  yield* [];
  return result;
}

/** Each suspect in a few words, in order: "slow sending gpu03/mlx5_0", "host gpu03", "uplinks rack2 rail 1". */
export function accusedIn({ verdict, members }: Pick<FabricCheck, 'verdict' | 'members'>): string[] {
  const words = verdict?.suspects.map(({ question, symptom, follows, members: ids, group, rail, isInferred }) => {
    const hosts = [...new Set(ids.map((id) => members[id].host))].sort();
    if (question === 'host') return `host ${hosts.join(' ')}`.trim();
    if (question === 'load' && follows === 'group')
      return `uplinks ${isInferred || group === undefined ? hosts.join(' ') : group} rail ${rail}`;
    return [symptom, follows, ...ids.map((id) => members[id].alias)].join(' ');
  });
  return (words ?? []).sort();
}
