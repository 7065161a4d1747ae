import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { planExperiment } from '../../src-main/experiment/plan.ts';
import { readyResponseOf } from '../../src-main/experiment/ready-response.ts';
import { fromProtoJson, fromText } from '../../src-shared/wire/reflection.ts';
import { cli, scratchFolder, startCli } from '../support/cli.ts';
import { bandwidth, oneFlow, pattern, pingPong, runArguments, savedRun } from '../support/experiments.mjs';
import { nullVerbsLibrary } from '../support/null-verbs.ts';
import { decodePlain, plainCaller, plainFollower, plainLeader } from '../support/plain-peer.ts';
import { releasedRelay } from '../support/released-wire.ts';
import { lacks } from '../support/tools.ts';

const perSecond = { metricsCollection: { enablePerSecondStats: true } };
const LOCAL = '--grpc_creds=GRPC_CRED_LOCAL';
const aliases = { followerAliasToId: { ours: 0, theirs: 1 } };

async function startLeader(config: object, flags: string[] = [LOCAL], role = ['leader']) {
  const folder = scratchFolder();
  runArguments(folder, config);
  const where = [
    '--leader_config_file_path',
    folder,
    '--leader_config_file=experiment.json',
    '--out',
    join(folder, 'run'),
  ];
  const { output, finished } = startCli([...role, ...where, '--ip=127.0.0.1', '--leader_port', '0', ...flags], {
    cwd: folder,
  });
  await vi.waitFor(() => expect(output.stderr).toMatch(/on port \d+/), { timeout: 20_000 });
  const port = Number(/on port (\d+)/.exec(output.stderr)?.[1]);
  return { port, folder, finished: finished.then((ending) => ({ ...ending, ...savedRun(folder) })) };
}

function follower(port: number, alias: string, flags = [LOCAL, '--device_name', 'tcp'], env = {}) {
  return cli(
    [
      'follower',
      '--leader_address=127.0.0.1',
      `--leader_port=${port}`,
      '--follower_port=0',
      '--follower_alias',
      alias,
      ...flags,
    ],
    { env },
  );
}

function plansOf(patterns: object[]) {
  const plan = planExperiment(
    fromProtoJson('LeaderConfig', JSON.parse(JSON.stringify({ groupSize: 2, trafficPatterns: patterns }))),
  );
  return [0, 1].map((id) => readyResponseOf(plan, id));
}

const secondsIn = (stats) =>
  stats
    .flatMap((entry) => entry?.trafficCurrentStats ?? [])
    .flatMap((traffic) => traffic.queuePairCurrentStats)
    .flatMap((queuePair) => queuePair.perOpTypeSizeCurrentStats[0].statsPerSecond.statistics)
    .map(({ throughput }) => throughput.secondsFromStart);

describe('our leader and followers, started by hand', () => {
  it("take VerbsMarks' flags in both forms, with or without a command, and write its files", async () => {
    const patterns = [
      pattern({ ...oneFlow, ...perSecond, ops: ['SEND_RECEIVE'], seconds: 2 }),
      pattern({ incastTraffic: { sinks: [0], degree: 1, rest: '0.1s' } }),
    ];
    const files = [
      '--result_file_name',
      'result.textpb',
      '--periodic_result_file_name_template=tick$0.pb',
      '--description',
      'by hand',
    ];
    const leader = await startLeader({ patterns, ...aliases }, [LOCAL, ...files], ['--is_leader=true']);
    const stranger = await follower(leader.port, 'nobody');
    expect(stranger).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('"nobody" is not in follower_alias_to_id'),
    });
    const bare = [
      '--nois_leader',
      '-leader_port',
      String(leader.port),
      '--leader_address',
      '127.0.0.1',
      '--follower_port=0',
      LOCAL,
    ];
    const followers = await Promise.all([
      follower(leader.port, 'ours'),
      cli([...bare, '--follower_alias=theirs', '--device_name=tcp', '--ibverb_mtu_override=1024']),
    ]);
    const run = await leader.finished;
    expect(
      [run, ...followers].map(({ status }) => status),
      run.stderr,
    ).toEqual([0, 0, 0]);
    const report = fromText('ResultReport', readFileSync(join(leader.folder, 'result.textpb'), 'utf8'));
    expect(report.description).toBe('by hand');
    expect(
      report.followerResults[0].perTrafficResults[0].perQueuePairResults[0].perOpTypeSizeResults[0].statisticsPerSecond
        ?.statistics,
    ).toHaveLength(2);
    expect(run.record.patterns[1].burstTimes.samples).toBe(10);
    expect(run.record.followers[0].setUp.granted[0].mtuBytes).toBe(1024);
    const ticks = readdirSync(leader.folder)
      .filter((name) => name.startsWith('tick'))
      .sort();
    expect(ticks[0]).toBe('tick0.pb');
    const periodic = ticks.flatMap(
      (name) => decodePlain('PeriodicResultReport', readFileSync(join(leader.folder, name))).followerCurrentStats,
    );
    expect(secondsIn(periodic.map(({ currentStats }) => currentStats))).toEqual([0, 1]);
  });

  it('are held to thresholds, and write JUnit', async () => {
    const flags = [LOCAL, '--threshold', 'throughput>=1000Gb/s', '--junit', 'ci/junit.xml'];
    const leader = await startLeader({ patterns: [pattern(oneFlow)], ...aliases }, flags);
    await Promise.all(['ours', 'theirs'].map((alias) => follower(leader.port, alias)));
    expect(await leader.finished).toMatchObject({ status: 3, stdout: expect.stringContaining('The slowest was ours') });
    expect(readFileSync(join(leader.folder, 'ci', 'junit.xml'), 'utf8')).toMatch(/<failure [^>]*slowest was ours/);
  });

  it('work with an end of version 0.1.0, which has no plan of its own, also in open loop and a WRITE incast', async () => {
    const patterns = [
      pattern({
        explicitTraffic: { flows: [{ target: 1 }], bidirectional: true },
        opsPerSecond: 1e9 / 1_000_000.25,
        seconds: 0.5,
      }),
      pattern({ incastTraffic: { sinks: [0], degree: 1, rest: '0.1s' }, seconds: 0.5 }),
    ];
    const leader = await startLeader({ patterns, ...aliases });
    const relay = await releasedRelay(leader.port);
    const [run, ...followers] = await Promise.all([
      leader.finished,
      follower(leader.port, 'ours'),
      follower(relay.port, 'theirs'),
    ]);
    expect(
      [run, ...followers].map(({ status }) => status),
      run.stderr,
    ).toEqual([0, 0, 0]);
    expect(relay.called).toEqual(expect.arrayContaining(['Introduce', 'GetReady', 'GrantBursts', 'ReportDetail']));
    expect(run.record.patterns[1].burstTimes.samples).toBe(5);
    const offered = (id) =>
      run.result(0, id).metrics.find(({ description }) => description === 'offered load (Gb/s)').doubleValue;
    expect(512 / offered(0)).toBeCloseTo(1_000_000.25, 3);
    expect(512 / offered(1)).toBeCloseTo(1_000_000, 3);
  });

  it('can be told that operations left outstanding are only a warning', async () => {
    const leader = await startLeader({ patterns: [pattern({ ...oneFlow, seconds: 0.2 })], ...aliases });
    const flags = [LOCAL, '--device_name=tcp', '--ignore_outstanding_ops_at_cutoff'];
    const env = { VERBSLAB_FAULTS: '{"0":{"loseCompletionsFrom":11}}' };
    const [run] = await Promise.all([
      leader.finished,
      follower(leader.port, 'ours', flags, env),
      follower(leader.port, 'theirs'),
    ]);
    expect(run.status, run.stderr).toBe(0);
    expect(run.result(0)).toMatchObject({ numCompletions: '10', numRemainingOutstandingOps: '8' });
    expect(run.stdout).toContain('made no progress');
  });

  it.skipIf(lacks('openssl'))('speak TLS, each side checking the other', async () => {
    const folder = scratchFolder();
    const [certificate, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=lab -addext subjectAltName=DNS:localhost';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], { stdio: 'ignore' });
    const tls = [
      '--grpc_creds=GRPC_CRED_SSL',
      `--tls_cert_file=${certificate}`,
      `--tls_key_file=${key}`,
      `--tls_ca_file=${certificate}`,
    ];
    const leader = await startLeader({ patterns: [pattern({ ...oneFlow, seconds: 0.2 })] }, tls);
    await expect(plainCaller('VerbsMarks', `127.0.0.1:${leader.port}`)('SeekQuorum', {})).rejects.toMatchObject({
      code: 14,
    });
    const flags = [...tls, '--device_name=tcp', '--leader_address=localhost', '--follower_address=localhost'];
    const endings = await Promise.all([
      leader.finished,
      follower(leader.port, 'a', flags),
      follower(leader.port, 'b', flags),
    ]);
    expect(
      endings.map(({ status }) => status),
      endings[1].stderr,
    ).toEqual([0, 0, 0]);
  });

  it.each([
    [['leader'], '--leader_config_file'],
    [['follower', '--is_leader=true'], 'contradicts'],
    [['follower', '--ibverb_mtu_override=1500'], '1500'],
    [['follower', '--grpc_creds=GRPC_CRED_SSL'], '--tls_cert_file'],
  ])('refuse %j', async (args, reason) => {
    expect(await cli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(reason) });
  });
});

describe('our followers under a leader that has only the VerbsMarks service', () => {
  const patterns = [
    pattern({ ...oneFlow, ...perSecond, ops: ['SEND_RECEIVE'], seconds: 2 }),
    pattern({ ...pingPong({ iterations: 40 }), ops: ['SEND_RECEIVE'], seconds: 50 }),
  ];

  it.each([true, false])('run, and hand in every second once (heartbeats: %s)', async (enableHeartbeats) => {
    const { port, heard } = await plainLeader(plansOf(patterns), { enableHeartbeats });
    const endings = await Promise.all([follower(port, '0'), follower(port, '1')]);
    expect(
      endings.map(({ status }) => status),
      endings[0].stderr,
    ).toEqual([0, 0]);
    const [initiator, target] = heard.FinishExperiment.toSorted((a, b) => a.followerId - b.followerId);
    expect(initiator.perTrafficResults[0].numCompletions).toBeGreaterThan(0);
    expect([initiator, target].map(({ perTrafficResults }) => perTrafficResults[1].numCompletions)).toEqual([40, 40]);
    const inResult =
      initiator.perTrafficResults[0].perQueuePairResults[0].perOpTypeSizeResults[0].statisticsPerSecond?.statistics
        .length;
    expect([secondsIn(heard.Heartbeat.map(({ currentStats }) => currentStats)), inResult]).toEqual(
      enableHeartbeats ? [[0, 1], undefined] : [[], 2],
    );
    expect(heard.Heartbeat.length > 0).toBe(enableHeartbeats);
  });

  it('refuse a WRITE incast, and a device that is not there, through StartExperiment', async () => {
    const { port, heard } = await plainLeader(
      plansOf([pattern({ incastTraffic: { sinks: [0], degree: 1, rest: '0.1s' } })]),
    );
    const endings = await Promise.all([follower(port, '0'), follower(port, '1', [LOCAL, '--device_name=mlx9_9'])]);
    expect(endings.map(({ status }) => status)).toEqual([1, 1]);
    const reasons = heard.StartExperiment.toSorted((a, b) => a.followerId - b.followerId).map(
      ({ status }) => status.message,
    );
    expect(reasons).toEqual([expect.stringContaining('needs a barrier'), expect.stringContaining('mlx9_9')]);
  });
});

describe('our leader with followers that have only the VerbsMarks service and the coordinator', () => {
  it('plans for them, refuses a latecomer, and merges their heartbeats into the report', async () => {
    const leader = await startLeader({ patterns: [pattern({ ...oneFlow, ...perSecond })], ...aliases });
    const [initiator, target] = await Promise.all([
      plainFollower(leader.port, 'ours'),
      plainFollower(leader.port, 'theirs'),
    ]);
    expect(initiator.plan.perFollowerTrafficPatterns[0].queuePairs).toMatchObject([
      { peer: 1, isInitiator: true, maxOpSize: 64 },
    ]);
    expect(initiator.start).toMatchObject({ enableHeartbeats: true, status: { code: 0 } });
    expect((await target.call('SeekQuorum', { httpServerAddress: 'late:1' })).status.code).toBe(8);
    expect((await target.call('GetReady', { followerId: 5 })).status.code).toBe(3);

    const throughput = { opsPerSecond: 1000, bytesPerSecond: 64_000, gbps: 0.000512 };
    const second = { opType: 3, opSize: 64, statsPerSecond: { statistics: [{ throughput }] } };
    const currentStats = {
      trafficCurrentStats: [{ queuePairCurrentStats: [{ perOpTypeSizeCurrentStats: [second] }] }],
    };
    expect((await initiator.call('Heartbeat', { followerId: 0, currentStats })).leaderStatus.code).toBe(0);
    const perQueuePairResults = [
      { perOpTypeSizeResults: [{ opCode: 3, opSize: 64, numSuccessfulOps: 1000, throughput }] },
    ];
    const replies = await Promise.all([
      initiator.call('FinishExperiment', {
        followerId: 0,
        throughput,
        perTrafficResults: [{ throughput, perQueuePairResults }],
      }),
      target.call('FinishExperiment', { followerId: 1 }),
    ]);
    expect(replies.map(({ status }) => status.code)).toEqual([0, 0]);
    const run = await leader.finished;
    expect(run.status).toBe(0);
    expect(run.result(0).perQueuePairResults[0].perOpTypeSizeResults[0].statisticsPerSecond.statistics).toEqual([
      { throughput },
    ]);
    expect(run.record).toMatchObject({ skewBoundNs: null, cluster: { opsPerSecond: 1000 } });
  });

  it('answers DEADLINE_EXCEEDED when the quorum does not form', async () => {
    const leader = await startLeader({ patterns: [pattern(oneFlow)], quorumTimeOutSec: 2, ...aliases });
    const { status } = await plainCaller('VerbsMarks', `127.0.0.1:${leader.port}`)('SeekQuorum', {
      httpServerAddress: 'a:1',
      followerAlias: 'ours',
    });
    expect(status).toMatchObject({ code: 4, message: 'Only 1 of 2 followers joined within 2 s. theirs did not join.' });
    expect((await leader.finished).status).toBe(1);
  });

  it("passes one's failure on to the others in their heartbeats", async () => {
    const leader = await startLeader({ patterns: [pattern({ ...oneFlow, seconds: 50 })], ...aliases });
    const [first, second] = await Promise.all([
      plainFollower(leader.port, 'ours'),
      plainFollower(leader.port, 'theirs'),
    ]);
    await second.call('Heartbeat', { followerId: 1, followerStatus: { code: 13, message: 'out of luck' } });
    const reply = await first.call('Heartbeat', { followerId: 0 });
    expect(reply).toMatchObject({
      leaderStatus: { code: 10 },
      failureFollowerId: 1,
      failureReason: { message: expect.stringContaining('out of luck') },
    });
    expect((await leader.finished).record.cause).toMatch(/theirs \(follower 1\): out of luck/);
  });
});

describe.skipIf(lacks('libibverbs-dev'))('a mixed quorum', () => {
  async function mixed(traffic: object, perTrafficResults: object[] = []) {
    const leader = await startLeader({ patterns: [pattern(traffic)], ...aliases }, [
      LOCAL,
      '--enable_heartbeats=false',
    ]);
    const env = {
      VERBSLAB_LIBIBVERBS: await nullVerbsLibrary(),
      VERBSLAB_FAULTS: '{"0":{"logPosts":4,"logConnections":true}}',
    };
    const ours = follower(leader.port, 'ours', [LOCAL, '--max_rd_atomic=3', '--max_dest_rd_atomic', '5'], env);
    const theirs = await plainFollower(leader.port, 'theirs');
    if (theirs.start.status.code === 0) await theirs.call('FinishExperiment', { followerId: 1, perTrafficResults });
    return { theirs, ours: await ours, run: await leader.finished };
  }

  it("exchanges attributes both ways, and rotates through the peer's keys", async () => {
    const { theirs, ours, run } = await mixed({ ...oneFlow, tuning: { maxOpsToInitiate: 4 } });
    expect(run.status, run.stderr).toBe(0);
    expect(theirs.remotes[0]).toMatchObject({
      responderId: 0,
      queuePairId: 99,
      responderIpAddr: '127.0.0.1',
      remoteAttributePerQp: [{ queuePairId: 0 }],
    });
    expect(theirs.remotes[0].remoteAttributePerQp[0].gid).toHaveLength(16);
    expect([...ours.stderr.matchAll(/rkey=(\d+)/g)].map(([, key]) => key)).toEqual(['81', '82', '81', '82']);
    expect(ours.stderr).toMatch(/global=1 .*responder_reads=5 [^]*initiator_reads=3 /);
    expect(run.result(0).numCompletions).toBe('4');
  });

  it('counts a bandwidth follower that leaves out its pattern id, and gives it the defaults', async () => {
    const traffic = {
      ...bandwidth({ bidirectional: true, iterations: 4 }),
      globalTrafficId: 3,
      connectionType: undefined,
      tuning: { opRatio: [{ opCode: 'RDMA_OP_WRITE' }], messageSizeDistributionType: undefined },
    };
    const throughput = { opsPerSecond: 1000, bytesPerSecond: 64_000 };
    const { theirs, run } = await mixed(traffic, [{ throughput }]);
    expect(theirs.plan.perFollowerTrafficPatterns).toMatchObject([
      {
        queuePairs: [{ connectionType: 1 }],
        trafficCharacteristics: { opRatio: [{ ratio: 1 }], messageSizeDistributionType: 1 },
      },
    ]);
    expect(run.status, run.stderr).toBe(0);
    expect(run.record.parts[1]).toMatchObject({ followerId: 1, patternId: 3, opsPerSecond: 1000, operations: null });
    expect(run.result(3, 1)).toEqual({ globalTrafficId: 3, throughput });
    expect(run.stdout).toMatch(/Initiators +2: 1 with 1 queue pair.*; 1 with no set-up reported/);
  });

  it.each([
    ['validation', { ...oneFlow, validateOpBuffers: true }, 'cannot check the data of theirs'],
    ['a WRITE ping-pong', pingPong(), 'signals in another way'],
    [
      'a WRITE incast',
      { incastTraffic: { sinks: [0], degree: 1, rest: '0.1s' } },
      'whose barrier these followers do not have: theirs',
    ],
  ])('is refused %s, with the reason', async (_name, traffic, reason) => {
    const { theirs, run } = await mixed(traffic);
    expect(theirs.start.status.message).toContain(reason);
    expect(run.record.cause).toContain(reason);
  });
});
