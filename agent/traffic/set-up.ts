// From a plan to engines that wait for the start.

import type { Problem } from '../../src-shared/model/problem.ts';
import { burstsOf, burstsUntil, isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import { threadOfEachQp } from '../../src-shared/rdma/traffic/threads.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import type { Readiness } from '../../src-shared/wire/generated/messages.ts';
import { explained } from '../call-errors.ts';
import { connect, endpointOf, indexRemotes } from '../connect/connect.ts';
import { FabricClock } from '../connect/fabric-clock.ts';
import { PathTest } from '../connect/path-test.ts';
import { isForeign, nameOfPeer, type Port } from '../connect/port.ts';
import { provision } from '../connect/provision.ts';
import { connectByCm, listenByCm, usesCm } from '../connect/rdma-cm.ts';
import type { AgentHost } from '../host.ts';
import { filesUnder } from '../inventory/host-files.ts';
import { chooseGpu } from '../memory/gpu-choice.ts';
import { withoutScatterToCqe } from '../memory/gpu-regions.ts';
import type { Leader, Orders } from '../protocol/leader.ts';
import { type CorePolicy, corePolicyOf, placeThreads } from './affinity.ts';
import { BurstFeeder, type BurstSource } from './burst-feeder.ts';
import { createEngines } from './engine-group.ts';
import { type ConnectedPattern, engineSpecFor, initiatingQps } from './engine-spec.ts';
import { PatternRun } from './pattern-run.ts';
import { placementOf } from './placement.ts';

export interface SetUpContext {
  host: AgentHost;
  port: Port;
  leader: Pick<Leader, 'exchange' | 'meetConnected' | 'grantBursts'>;
  orders: Orders;
  foreignSlots: number;
  warn(warning: Problem): void;
  signal: AbortSignal;
}

function burstSource({ leader, orders }: SetUpContext, { pattern }: ConnectedPattern): BurstSource {
  if (isWriteIncast(pattern) && !orders.schedulesOwnBursts)
    return (untilNs) => leader.grantBursts(pattern.patternId, untilNs);
  const until = burstsUntil(burstsOf(pattern, orders.scheduleSeed));
  return async (untilNs) => until(untilNs);
}

async function makeRun(
  context: SetUpContext,
  connected: ConnectedPattern,
  shared: { policy: CorePolicy; clocks: FabricClock[]; reachedPeers: Set<number> },
): Promise<PatternRun> {
  const { port, orders } = context;
  const { policy, clocks, reachedPeers } = shared;
  const { patternId } = connected.pattern;
  const spec = engineSpecFor(port, connected, { seed: orders.seed, shareCores: policy.shareCores });
  const engine = await createEngines(port.device, spec, threadOfEachQp(connected.pattern)).catch(
    explained((error) => ({
      kind: 'resources',
      code: 'engine-not-created',
      message: `could not start pattern ${patternId}: ${error.message}.`,
    })),
  );
  const placed = placeThreads(port, connected.pattern, engine, policy, (warning) => context.warn(warning));
  const qps = initiatingQps(connected);
  const role = { ownId: port.followerId, writes: isWriteIncast(connected.pattern) };
  const feeder =
    spec.pace === 'bursts' && qps.length > 0
      ? new BurstFeeder(engine, qps, role, burstSource(context, connected))
      : undefined;
  await feeder?.feed(0);
  const clock = clocks.find(({ group }) => group.patternId === patternId);
  return new PatternRun({ port, connected, spec, engine, ...placed, feeder, clock, reachedPeers });
}

export async function setUp(context: SetUpContext): Promise<{ runs: PatternRun[]; readiness: Init<Readiness> }> {
  const { host, port, leader, orders, foreignSlots, signal } = context;
  const rdmaCm = usesCm(port, orders.plan);
  const gpu = orders.plan.gpu ? await chooseGpu(host.addon, port, orders.plan.gpu) : undefined;
  for (const warning of gpu?.warnings ?? []) context.warn(warning);
  const provide = () =>
    provision(port, orders.plan, { foreignSlots, availableBytes: host.availableMemoryBytes() }, gpu);
  const { patterns, totals } = await (gpu ? withoutScatterToCqe(provide) : provide());
  const trafficClass = patterns[0]?.ends[0]?.trafficClass ?? 0;
  if (port.choice.linkLayer === 'tcp' && patterns.some(({ ends }) => ends.some((end) => end.trafficClass !== 0))) {
    context.warn({
      kind: 'device',
      code: 'traffic-class-ignored',
      message: 'traffic_class has no effect on the tcp device.',
    });
  }
  const pathTest =
    orders.pathPeerIds.length > 0 ? await PathTest.prepare(port, orders.pathPeerIds, trafficClass) : undefined;
  const clocks: FabricClock[] = [];
  for (const group of orders.clockGroups) clocks.push(await FabricClock.prepare(port, group, trafficClass));

  const sideLinks = [...clocks, ...(pathTest ? [pathTest] : [])].flatMap((owner) => owner.ends);
  const ends = [...patterns.flatMap((owner) => owner.ends), ...sideLinks];
  if (rdmaCm) await listenByCm(port);
  const remoteOf = indexRemotes(port, await leader.exchange(ends.map((end) => endpointOf(port, end))));
  for (const warning of rdmaCm ? await connectByCm(port, patterns, sideLinks, remoteOf, signal) : [])
    context.warn(warning);
  const connected: ConnectedPattern[] = [];
  for (const resources of patterns) {
    signal.throwIfAborted();
    connected.push({ ...resources, ends: await connect(port, resources.ends, remoteOf) });
  }
  const unroutable = connected.flatMap((each) => each.ends).find(({ remote }) => isForeign(remote));
  if (unroutable && port.choice.linkLayer === 'infiniband') {
    const message = `is on InfiniBand, which routes by LID, and ${nameOfPeer(port, unroutable.peerId)} is a VerbsMarks follower, which gives none. Expect its packets not to arrive.`;
    context.warn({ kind: 'device', code: 'peer-without-lid', message, remedy: 'Run VerbsLab at both ends.' });
  }
  await pathTest?.connect(remoteOf, signal);
  for (const clock of clocks) await clock.connect(remoteOf);

  await leader.meetConnected();
  const paths = (await pathTest?.run(signal)) ?? [];
  // Over a broken path the comparison could only time out, and the path's own finding says more.
  if (paths.every(({ problem }) => !problem)) {
    for (const clock of clocks) clock.start();
    for (const clock of clocks) await clock.firstComparison(signal);
  }

  const policy = corePolicyOf(port, orders);
  for (const warning of policy.warnings) context.warn(warning);
  const reachedPeers = new Set(paths.filter(({ smallArrived }) => smallArrived).map(({ peerId }) => peerId));
  const runs: PatternRun[] = [];
  for (const pattern of connected) {
    signal.throwIfAborted();
    runs.push(await makeRun(context, pattern, { policy, clocks, reachedPeers }));
  }
  const placement = await placementOf(host.tree ?? filesUnder(host.root), port.choice, runs, !gpu, (warning) =>
    context.warn(warning),
  );
  return { runs, readiness: { ...totals, rdmaCm, paths, placement, granted: runs.map(({ granted }) => granted) } };
}
