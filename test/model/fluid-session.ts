// Answers a study's questions from the fluid model alone, with no leader, clock or files. The study's own code all
// runs, and 64 × 8 takes a second or two where stand-ins take a minute.
import { fabricSettingsFor, followersOn } from '../../src-main/hosts/follower-specs.ts';
import { adaptersOf } from '../../src-main/hosts/launching.ts';
import type { Measured, MeasuredPart } from '../../src-main/session/measured.ts';
import type { Measurement, Survey } from '../../src-main/session/session.ts';
import type { Ask, SessionRequest, Study } from '../../src-main/studies/study.ts';
import { durationToNs } from '../../src-shared/common/duration.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { flowLabelAt } from '../../src-shared/rdma/traffic/flow-labels.ts';
import type { TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import type { ModelCluster } from './cluster.ts';
import { gpuBeside, pathBetween } from './gpus.ts';
import type { Adapter } from './hardware.ts';
import { routeOf } from './routes.ts';

const PACKET_BYTES = 4096;

/** A ring is each rank's flow to the next, and then to the one before. */
function hopsOf({ explicitTraffic, pingpongTraffic, collectiveTraffic, participants }: TrafficPattern, step: number) {
  if (!collectiveTraffic)
    return (explicitTraffic?.flows ?? [{ ...pingpongTraffic, repeat: 1 }]) as {
      initiator: number;
      target: number;
      repeat: number;
    }[];
  const ring = participants?.specificFollowers?.participant ?? [];
  return ring.map((initiator, rank) => ({
    initiator,
    target: Number(ring.at((rank + step) % ring.length)),
    repeat: collectiveTraffic.qpsPerFlow,
  }));
}

export class FluidSession {
  private request: SessionRequest | undefined;
  private readonly adapters = new Map<string, Adapter | undefined>();
  private readonly damaged = new Map<Adapter, number>();

  /** `sound` keeps the inventories of hosts without faults, for other models of the same description. */
  constructor(
    private readonly model: ModelCluster,
    private readonly sound = new Map<string, Inventory>(),
  ) {}

  async drive<Result>(study: Study<Result>): Promise<Result> {
    let next = await study.next();
    while (!next.done) next = await study.next(await this.answer(next.value));
    return next.value;
  }

  private answer({ ask, given }: Ask): unknown {
    if (ask === 'session') this.request = given.request;
    if (ask === 'session' || ask === 'asOneAnswer') return this.drive(given.study);
    if (ask === 'survey') return this.survey();
    if (ask === 'measure') return this.measure(given);
    if (ask === 'restart') return [];
    if (ask !== 'counters') throw new Error(`The fluid model does not answer "${ask}".`);
    return given.ports.map(({ alias }) => ({
      'ethtool.rx_crc_errors_phy': String(Math.round(this.damaged.get(this.adapterOf(alias)) ?? 0)),
    }));
  }

  private adapterOf(alias: string): Adapter {
    return this.adapters.get(alias) as Adapter;
  }

  private async survey(): Promise<Survey> {
    const { model, sound } = this;
    const { place, only } = this.request as SessionRequest;
    const { remote, fabric } = place as Target;
    const entries = (remote?.hosts ?? []).filter(({ name }) => only?.includes(name) ?? true);
    const problems: Problem[] = [];
    const reached: (Parameters<typeof adaptersOf>[0][number] & { entry: (typeof entries)[number] })[] = [];
    for (const entry of entries) {
      const { name } = entry;
      const { down, version } = model.host(name);
      if (down) problems.push({ kind: 'ssh', code: 'host-unreachable', host: name, message: 'does not answer.' });
      if (down) continue;
      const inventory = (version === 0 && sound.get(name)) || (await model.inventoryOf(name));
      if (version === 0) sound.set(name, inventory);
      reached.push({ name, entry, inventory, settings: fabricSettingsFor(entry, fabric) });
    }
    const selected = adaptersOf(reached, { onHostFailed() {} } as never);
    const hosts = reached.map(({ name: host, entry, inventory }) => {
      const followers = followersOn(entry, fabric, { adapters: selected.get(host)?.adapters, sshAddress: undefined });
      const present = model.host(host).adapters.filter(({ onBus }) => onBus);
      for (const { alias, settings } of followers)
        this.adapters.set(
          alias,
          present.find(({ name }) => name === settings.device),
        );
      return { host, inventory, followers };
    });
    return { hosts, problems, warnings: [] };
  }

  private measure({ experiment, members = [], pathPeers = [], perQueuePair }: Measurement): Measured {
    const { fabric } = this.model;
    const adapters = members.map(({ alias }) => this.adapterOf(alias));
    const measured: Measured = { outcome: 'passed', problems: [], warnings: [], parts: [], brokenPaths: [], ranks: [] };
    const fail = (followerId: number, kind: Problem['kind'], code: Problem['code']) =>
      measured.problems.push({
        kind,
        code,
        message: `has a made-up ${code}.`,
        followerId,
        host: members[followerId].alias,
      });
    const mtuOf = (ends: Adapter[]) =>
      routeOf(ends[0], ends[1], 0, 0) ? Math.min(...ends.map((end) => end.pathMtuBytes ?? PACKET_BYTES)) : 0;
    for (const [id, { outOfQueuePairs }] of adapters.entries())
      if (outOfQueuePairs) fail(id, 'resources', 'device-objects-refused');
    for (const [followerId, peerIds] of pathPeers.entries()) {
      for (const peerId of peerIds) {
        const bytes = mtuOf([adapters[followerId], adapters[peerId]]);
        const problem: Problem = {
          kind: 'fabric',
          code: bytes > 0 ? 'path-mtu' : 'path-dead',
          message: 'got no answer.',
        };
        if (bytes < PACKET_BYTES) measured.brokenPaths.push({ followerId, peerId, smallArrived: bytes > 0, problem });
      }
    }
    // The first entry for a follower holds, and 1 is host memory.
    const kinds = new Map(experiment.memory?.followers.toReversed().map(({ followerId, kind }) => [followerId, kind]));
    const gpuPaths = adapters.map((adapter, id) =>
      (kinds.get(id) ?? 1) > 1 ? pathBetween(adapter, gpuBeside(adapter)) : undefined,
    );
    measured.gpuEnds = members.flatMap(({ alias, host }, followerId) => {
      const adapter = adapters[followerId];
      return gpuPaths[followerId]
        ? { followerId, alias, host, device: adapter.name, gpu: gpuBeside(adapter).address, registration: 'dma-buf' }
        : [];
    });
    const flowsAt = (step: number) => {
      const flows = experiment.trafficPatterns.flatMap((pattern) =>
        hopsOf(pattern, step).map(({ initiator, target, repeat }) => ({
          pattern,
          initiator,
          target,
          from: adapters[initiator],
          to: adapters[target],
          labels: Array.from({ length: repeat }, (_, index) =>
            flowLabelAt(Number(pattern.trafficCharacteristics?.firstFlowLabel), index),
          ),
          gpuPaths: [gpuPaths[initiator], gpuPaths[target]] as Parameters<typeof fabric.measure>[0][number]['gpuPaths'],
        })),
      );
      const rates = flows[0]?.pattern.pingpongTraffic ? [] : fabric.measureEachQp(flows);
      return flows.map((flow, index) => ({ ...flow, rates: rates[index] ?? [] }));
    };
    const flows = flowsAt(1);
    for (const { pattern, initiator, target, from, to, labels, rates } of flows) {
      if (mtuOf([from, to]) < (pattern.pingpongTraffic ? 1 : PACKET_BYTES))
        fail(initiator, 'fabric', 'completion-failed');
      if (pattern.validateOpBuffers && (from.corruptsData || to.corruptsData))
        fail(initiator, 'validation', 'data-corrupted');
      const windowNs = durationToNs(pattern.trafficCharacteristics?.experimentTime);
      const queuePairBytes = rates.map((gbps) => (gbps * windowNs) / 8);
      const bytes = queuePairBytes.reduce((sum, some) => sum + some, 0);
      this.damaged.set(to, (this.damaged.get(to) ?? 0) + ((bytes / PACKET_BYTES) * (to.damagedPerMillion ?? 0)) / 1e6);
      const p50Ns = Number(routeOf(from, to, labels[0], fabric.seed)?.latencyNs) / fabric.drawShare(from);
      const latency = { p50Ns, p99Ns: p50Ns } as MeasuredPart['latency'];
      const about = {
        followerId: initiator,
        patternId: pattern.globalTrafficId,
        targets: [{ followerId: target, bytes }],
        windowStartNs: 0,
        lateStartNs: 0,
      };
      measured.parts.push({ ...about, windowNs, bytes, latency, ...(perQueuePair && { queuePairBytes }) });
    }
    if (measured.problems.length > 0) return { ...measured, outcome: 'failed' };
    if (!flows[0]?.pattern.collectiveTraffic) return measured;
    const sizeOf = (pattern: TrafficPattern) => Number(pattern.participants?.specificFollowers?.participant.length);
    // A step is shared equally by its QPs, so the slowest sets its time.
    const [ahead, back] = [flows, flowsAt(-1)].map((some) =>
      some.map(
        ({ pattern, rates }) =>
          (8 * Number(pattern.collectiveTraffic?.sizeBytes)) / sizeOf(pattern) / rates.length / Math.min(...rates),
      ),
    );
    measured.ranks = flows.map(({ pattern, initiator: followerId }, index) => {
      const paceNs = Math.max(...ahead.filter((_ns, other) => flows[other].pattern === pattern));
      const stepNs = sizeOf(pattern) > 2 ? [ahead[index], back[index]] : [ahead[index]];
      return { followerId, stepNs, sustainedStepNs: [], timeNs: 2 * (sizeOf(pattern) - 1) * paceNs };
    });
    return measured;
  }
}
