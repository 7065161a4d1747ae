// A follower with no engine. It makes the calls that an agent makes, in their order, with made-up figures.
import { setTimeout as sleep } from 'node:timers/promises';
import { HELD_CALL_MS, type RpcClient } from '../../../agent/protocol/client.ts';
import { Heartbeat } from '../../../agent/protocol/heartbeat.ts';
import { LiveLink } from '../../../agent/protocol/live-link.ts';
import { throughputOf } from '../../../agent/traffic/measurements.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { Histogram, toLatencyResult } from '../../../src-shared/rdma/traffic/histogram.ts';
import { LatencyKind, MeetingPoint, Stage, WindowEnd } from '../../../src-shared/wire/generated/messages.ts';
import { inventoryDigest } from '../../../src-shared/wire/inventory-digest.ts';
import { PLAN_VERSION } from '../../../src-shared/wire/rpc.ts';
import { OK } from '../../../src-shared/wire/status.ts';

const held = { timeoutMs: HELD_CALL_MS };
const nowNs = () => performance.now() * 1e6;

/** What each sender claims. Its bytes are a little under what a 400G port carries, where it has 64 KiB messages. */
const OPERATIONS_A_SECOND = { small: 100_000, large: 740_000 };

// From 2 to 20 µs, which fills as many buckets as a real fabric does.
const second = new Histogram();
for (let index = 0; index < OPERATIONS_A_SECOND.small; index++)
  second.record(Math.round(2000 * 10 ** (index / OPERATIONS_A_SECOND.small)));
const oneSecond = second.toData();
const latency = toLatencyResult(second.summary());

/** The figures of a pattern in which it sends. */
function claimsOf({ patternId, queuePairs, windowNs, operations: [{ op, sizeBytes }] }) {
  const perSecond = OPERATIONS_A_SECOND[sizeBytes >= 65_536 ? 'large' : 'small'];
  const rate = (index = 0) => throughputOf(perSecond, perSecond * sizeBytes, 1e9, index);
  const overSeconds = (seconds) => {
    const times = Math.ceil(seconds);
    const whole = {
      ...oneSecond,
      counts: oneSecond.counts.map((count) => count * times),
      sumNs: oneSecond.sumNs * times,
    };
    return { op, sizeBytes, operations: Math.round(perSecond * seconds), latency: whole };
  };
  const ids = queuePairs.filter(({ isInitiator }) => isInitiator).map(({ queuePairId }) => queuePairId);
  return { patternId, op, sizeBytes, ids, rate, overSeconds, seconds: windowNs / 1e9 };
}

async function setUp(leader: LiveLink, followerId, { settings, knownInventory }, inventoryJson: string) {
  const introduction = {
    version: VERSION,
    planVersion: PLAN_VERSION,
    inventoryJson: knownInventory === inventoryDigest(inventoryJson) ? '' : inventoryJson,
    settingsJson: JSON.stringify(settings),
  };
  const assignment = await leader.call('Introduce', { followerId, ...introduction }, held);
  const { patterns } = assignment.plan;
  const ends = [
    ...patterns.flatMap(({ patternId, queuePairs }) => queuePairs.map((queuePair) => ({ patternId, ...queuePair }))),
    ...assignment.pathPeerIds.map((peerId) => ({ patternId: -1, peerId, queuePairId: 0 })),
  ];
  const gid = Buffer.alloc(16, 1);
  const endpoints = ends.map(({ patternId, peerId, queuePairId }) => ({
    patternId,
    peerId,
    attributes: { gid, queuePairId, qpNum: queuePairId, addr: 2 ** 40, rkeys: [1], mtuBytes: 4096 },
  }));
  const theirs = await leader.call('ExchangeEndpoints', { followerId, endpoints }, held);
  if (theirs.endpoints.length !== endpoints.length) throw new Error('A queue pair has no other end.');
  if (assignment.meetWhenConnected)
    await leader.call('Meet', { followerId, point: MeetingPoint.POINT_CONNECTED }, held);
  const paths = assignment.pathPeerIds.map((peerId) => ({ peerId, smallArrived: true, fullSizeArrived: true }));
  const granted = patterns.map(({ patternId, queuePairs }) => ({ patternId, queuePairs: queuePairs.length }));
  const [{ startNs }] = await Promise.all([
    leader.call('AwaitStart', { followerId, paths, granted }, held),
    leader.call('StartExperiment', { followerId, status: OK }, held),
  ]);
  const sending = patterns.find(
    ({ queuePairs, pingPong }) => pingPong?.begins ?? queuePairs.some(({ isInitiator }) => isInitiator),
  );
  return { startNs, sending };
}

export async function standIn(leader: RpcClient, member, inventoryJson: string) {
  const { alias, address } = member;
  const { followers } = await leader.call('SeekQuorum', { httpServerAddress: address, followerAlias: alias }, held);
  const { followerId } = followers.find(({ httpServerAddress }) => httpServerAddress === address);
  // A run that the leader has ended fails the next call.
  const live = new LiveLink(leader, followerId, nowNs, () => {});
  const heartbeat = new Heartbeat(live, followerId, true, () => {});
  heartbeat.start();
  const { startNs, sending } = await setUp(live, followerId, member, inventoryJson);
  const own = sending ? [claimsOf(sending)] : [];
  const until = (ns: number) => sleep(Math.max(0, (startNs + ns - nowNs()) / 1e6));

  for (const { patternId, op, sizeBytes, ids, rate, overSeconds, seconds } of own) {
    if (sending.reportsSeconds && nowNs() > startNs) throw new Error('The start instant had passed when it was named.');
    for (let index = 0; index < Math.floor(seconds); index++) {
      await until((index + 1) * 1e9);
      const interval = { patternId, stage: Stage.STAGE_WINDOW, index, startNs: index * 1e9, lengthNs: 1e9 };
      live.send({ intervals: [{ ...interval, tallies: [overSeconds(1)] }] });
      if (!sending.reportsSeconds) continue;
      const statsPerSecond = { statistics: [{ throughput: rate(index), latency, outstandingOps: 8 }] };
      const perOpTypeSizeCurrentStats = [{ opType: op, opSize: sizeBytes, statsPerSecond }];
      heartbeat.carry({
        globalTrafficId: patternId,
        queuePairCurrentStats: [{ queuePairId: ids[0], perOpTypeSizeCurrentStats }],
      });
    }
    await until(sending.windowNs + 2 * sending.bufferNs);
  }

  await live.call('Meet', { followerId, point: MeetingPoint.POINT_SENT }, held);
  await Promise.all([heartbeat.flush(), live.call('Heartbeat', { followerId }, held)]);
  const details = own.map(({ patternId, overSeconds, seconds }) => {
    const tally = overSeconds(seconds);
    const window = { windowNs: seconds * 1e9, windowEnd: WindowEnd.WINDOW_END_TIME, completed: tally.operations };
    return {
      patternId,
      ...window,
      initiates: true,
      latencyKind: LatencyKind.LATENCY_POST_TO_COMPLETION,
      tallies: [tally],
    };
  });
  await leader.call('ReportDetail', { followerId, patterns: details }, held);
  const figures = { throughput: own[0]?.rate(), latency };
  const perTrafficResults = own.map(({ patternId, op, sizeBytes, ids }, index) => {
    const numCompletions = details[index].completed;
    const each = {
      ...figures,
      opCode: op,
      opSize: sizeBytes,
      numSuccessfulOps: Math.round(numCompletions / ids.length),
    };
    const perQueuePairResults = ids.map((queuePairId) => ({ queuePairId, perOpTypeSizeResults: [each] }));
    return { ...figures, globalTrafficId: patternId, status: OK, numCompletions, perQueuePairResults };
  });
  await leader.call(
    'FinishExperiment',
    { ...figures, followerId, followerAlias: alias, status: OK, perTrafficResults },
    held,
  );
  heartbeat.stop();
  live.close();
}
