// A follower with no engine. It makes the calls that an agent makes, in their order, with made-up figures.
import { setTimeout as sleep } from 'node:timers/promises';
import { HELD_CALL_MS, type RpcClient } from '../../../agent/protocol/client.ts';
import { Heartbeat } from '../../../agent/protocol/heartbeat.ts';
import { LiveLink } from '../../../agent/protocol/live-link.ts';
import { throughputOf } from '../../../agent/traffic/measurements.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { Histogram, toLatencyResult } from '../../../src-shared/rdma/traffic/histogram.ts';
import { LatencyKind, MeetingPoint, RdmaOp, Stage, WindowEnd } from '../../../src-shared/wire/generated/messages.ts';
import { PLAN_VERSION } from '../../../src-shared/wire/rpc.ts';
import { OK } from '../../../src-shared/wire/status.ts';

const OPERATIONS_A_SECOND = 100_000;
const [op, sizeBytes] = [RdmaOp.RDMA_OP_WRITE, 64];
const held = { timeoutMs: HELD_CALL_MS };
const nowNs = () => performance.now() * 1e6;

// From 2 to 20 µs, which fills as many buckets as a real fabric does.
const second = new Histogram();
for (let index = 0; index < OPERATIONS_A_SECOND; index++)
  second.record(Math.round(2000 * 10 ** (index / OPERATIONS_A_SECOND)));
const oneSecond = second.toData();
const latency = toLatencyResult(second.summary());
const rate = (index = 0) => throughputOf(OPERATIONS_A_SECOND, OPERATIONS_A_SECOND * sizeBytes, 1e9, index);

function overSeconds(seconds) {
  const counts = oneSecond.counts.map((count) => count * seconds);
  const whole = { ...oneSecond, counts, sumNs: oneSecond.sumNs * seconds };
  return { op, sizeBytes, operations: OPERATIONS_A_SECOND * seconds, latency: whole };
}

async function setUp(leader: LiveLink, followerId, settings, inventory) {
  const introduction = {
    version: VERSION,
    planVersion: PLAN_VERSION,
    inventoryJson: JSON.stringify(inventory),
    settingsJson: JSON.stringify(settings),
  };
  const assignment = await leader.call('Introduce', { followerId, ...introduction }, held);
  const [{ queuePairs, windowNs }] = assignment.plan.patterns;
  const endpoints = queuePairs.map(({ peerId, queuePairId }) => ({
    peerId,
    attributes: {
      gid: Buffer.alloc(16, 1),
      queuePairId,
      qpNum: queuePairId,
      addr: 2 ** 40,
      rkeys: [1],
      mtuBytes: 4096,
    },
  }));
  const theirs = await leader.call('ExchangeEndpoints', { followerId, endpoints }, held);
  if (theirs.endpoints.length !== endpoints.length) throw new Error('A queue pair has no other end.');
  if (assignment.meetWhenConnected)
    await leader.call('Meet', { followerId, point: MeetingPoint.POINT_CONNECTED }, held);
  const paths = assignment.pathPeerIds.map((peerId) => ({ peerId, smallArrived: true, fullSizeArrived: true }));
  const [{ startNs }] = await Promise.all([
    leader.call('AwaitStart', { followerId, paths, granted: [{ queuePairs: queuePairs.length }] }, held),
    leader.call('StartExperiment', { followerId, status: OK }, held),
  ]);
  if (nowNs() > startNs) throw new Error('The start instant had passed when it was named.');
  const { queuePairId } = queuePairs.find(({ isInitiator }) => isInitiator);
  return { startNs, queuePairId, seconds: windowNs / 1e9 };
}

export async function standIn(leader: RpcClient, { alias, address, settings }, inventory) {
  const { followers } = await leader.call('SeekQuorum', { httpServerAddress: address, followerAlias: alias }, held);
  const { followerId } = followers.find(({ httpServerAddress }) => httpServerAddress === address);
  const live = new LiveLink(leader, followerId, nowNs);
  // A run that the leader has ended fails the next call.
  const heartbeat = new Heartbeat(live, followerId, () => {});
  heartbeat.start();
  const { startNs, queuePairId, seconds } = await setUp(live, followerId, settings, inventory);

  for (let index = 0; index < seconds; index++) {
    await sleep(Math.max(0, (startNs - nowNs()) / 1e6 + (index + 1) * 1000));
    const interval = {
      stage: Stage.STAGE_WINDOW,
      index,
      startNs: index * 1e9,
      lengthNs: 1e9,
      tallies: [overSeconds(1)],
    };
    live.send({ intervals: [interval] });
    const statsPerSecond = { statistics: [{ throughput: rate(index), latency, outstandingOps: 8 }] };
    const perOpTypeSizeCurrentStats = [{ opType: op, opSize: sizeBytes, statsPerSecond }];
    heartbeat.carry({ globalTrafficId: 0, queuePairCurrentStats: [{ queuePairId, perOpTypeSizeCurrentStats }] });
  }

  await live.call('Meet', { followerId, point: MeetingPoint.POINT_SENT }, held);
  await Promise.all([heartbeat.flush(), live.call('Heartbeat', { followerId }, held)]);
  const tally = overSeconds(seconds);
  const window = { windowNs: seconds * 1e9, windowEnd: WindowEnd.WINDOW_END_TIME, completed: tally.operations };
  const detail = { ...window, initiates: true, latencyKind: LatencyKind.LATENCY_POST_TO_COMPLETION, tallies: [tally] };
  await leader.call('ReportDetail', { followerId, patterns: [detail] }, held);
  const figures = { throughput: rate(), latency };
  const perOpTypeSizeResults = [{ ...figures, opCode: op, opSize: sizeBytes, numSuccessfulOps: tally.operations }];
  const perQueuePairResults = [{ queuePairId, perOpTypeSizeResults }];
  const perTrafficResults = [{ ...figures, status: OK, numCompletions: tally.operations, perQueuePairResults }];
  await leader.call(
    'FinishExperiment',
    { ...figures, followerId, followerAlias: alias, status: OK, perTrafficResults },
    held,
  );
  heartbeat.stop();
  live.close();
}
