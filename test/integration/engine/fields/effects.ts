// What each field of an experiment does. every-field.test.ts runs each entry without and with its change, and nothing
// else differs. `see` must look at what followers did, never at the leader's copy of the experiment.
import { bandwidth, oneFlow, pattern, pingPong } from '../../../support/experiments.mjs';
import { type LocalRun, logged, metric } from '../../../support/local-run.ts';
import { counted, flows, granted } from './shows.ts';

export interface Effect {
  /** From the experiment or, in the lists of patterns' effects, from the pattern. */
  field: string;
  base: object;
  value: unknown;
  see: (run: LocalRun, patternId: number) => unknown;
  /** What is seen without the change, and with it. */
  seen: [without: unknown, changed: unknown];
}

const effect = (field, base, value, see, ...seen): Effect => ({ field, base, value, see, seen });
const TRAFFIC = 'traffic_characteristics';

const resultOf = (run: LocalRun, id: number, follower = 0) =>
  run.report.followerResults
    .find(({ followerId = 0 }) => followerId === follower)
    .perTrafficResults?.find(({ globalTrafficId = 0 }) => globalTrafficId === id);
const completions = (run: LocalRun, id: number) =>
  [0, 1, 2].map((follower) => Number(resultOf(run, id, follower)?.numCompletions ?? 0));
const peers = (run: LocalRun, id: number) =>
  resultOf(run, id).perQueuePairResults.map((queuePair) => metric(queuePair, 'peer follower id'));
const posted = (run: LocalRun, id: number) =>
  resultOf(run, id)
    .perQueuePairResults[0].perOpTypeSizeResults.filter(({ numSuccessfulOps }) => numSuccessfulOps)
    .map(({ opCode, opSize }) => `${opCode.replace('RDMA_OP_', '')} ${opSize}`);
const received = (run: LocalRun, id: number) => metric(resultOf(run, id, 1), 'messages received') ?? 0;
const grant =
  (name: string, follower = 0) =>
  (run: LocalRun, id = 0) =>
    granted(run, follower, id)[name];
const trace = (run: LocalRun, id: number) => run.csv('trace.csv').filter((row) => row.pattern_id === id);
const dueGaps = (run: LocalRun, id: number) => {
  const dues = [...new Set(trace(run, id).map((row) => row.due_ns))].sort((a, b) => a - b);
  return [...new Set(dues.slice(1).map((ns, index) => Math.round((ns - dues[index]) / 1e3)))];
};
const partOf = (run: LocalRun, id: number) => run.record.parts.find((one) => one.patternId === id && !one.followerId);
/** Against a pattern that waits for nothing, since a follower that starts late shifts all of them. */
const startNs = (run: LocalRun, id: number) => {
  const prompt = ofPatterns.findIndex(({ field }) => field.endsWith('experiment_time'));
  return partOf(run, id).windowStartNs - partOf(run, prompt).windowStartNs;
};
const samples = (run: LocalRun, id: number) => resultOf(run, id).latencySamples?.length ?? 0;

const six = (more: object = {}) => counted(6, { ...oneFlow, ...more });
const traced = { metricsCollection: { enableTracing: true } };
const mesh = (more: object = {}) => counted(6, { uniformRandomTraffic: {}, ...more });
const stream = pattern({ ...bandwidth({ iterations: 6 }), seconds: 50 });
const pings = pattern({ ...pingPong({ iterations: 6 }), ops: ['SEND_RECEIVE'], seconds: 50 });
const shaped = (more: object = {}) =>
  pattern({ shapedTraffic: { iterations: 6, ...more }, seconds: 50, participants: { anySubset: 2 } });
/** Six chunks of 4 bytes from each of three ranks: two in each iteration, and two on the way back. */
const reduce = {
  collectiveTraffic: { operation: 'COLLECTIVE_ALL_GATHER', sizeBytes: 12, iterations: 2 },
  trafficCharacteristics: { experimentTime: '50s' },
};
const incast = counted(6, { incastTraffic: { sinks: [0], degree: 1, rest: '0.001s' }, ops: ['READ'], ...traced });
const paced = six({ opsPerSecond: 1000, ...traced });
const timed = pattern({ ...oneFlow, opsPerSecond: 100, seconds: 0.2 });
const sized = (more: object = {}) => ({
  opRatio: [
    { opCode: 'RDMA_OP_WRITE', ratio: 1, opSize: 8 },
    { opCode: 'RDMA_OP_READ', opSize: 9, ...more },
  ],
  messageSizeDistributionType: 'MESSAGE_SIZE_DISTRIBUTION_BY_OPS',
});
const mixed = (more?: object) => counted(100, { ...oneFlow, tuning: sized(more) });

/** These patterns share one run on three followers. */
export const ofPatterns: Effect[] = [
  effect(`${TRAFFIC}.max_ops_to_initiate`, six(), 4, completions, [6, 0, 0], [4, 0, 0]),
  effect('participants.any_subset', mesh(), 2, completions, [6, 6, 6], [6, 6, 0]),
  effect('participants.all', mesh({ participants: { anySubset: 2 } }), true, completions, [6, 6, 0], [6, 6, 6]),
  effect('participants.specific_followers.participant', mesh(), [0, 2], completions, [6, 6, 6], [6, 0, 6]),
  effect('uniform_random_traffic.initiators.any_subset', mesh(), 1, completions, [6, 6, 6], [6, 0, 0]),
  effect('uniform_random_traffic.targets.any_subset', mesh(), 1, completions, [6, 6, 6], [0, 6, 6]),
  effect('uniform_random_traffic.qps_per_flow', mesh(), 2, peers, [1, 2], [1, 1, 2, 2]),
  effect('explicit_traffic.flows.0.initiator', six(), 2, completions, [6, 0, 0], [0, 0, 6]),
  effect('explicit_traffic.flows.0.target', six(), 2, peers, [1], [2]),
  effect('explicit_traffic.flows.0.repeat', six(), 2, peers, [1], [1, 1]),
  effect('explicit_traffic.bidirectional', six(), true, completions, [6, 0, 0], [6, 6, 0]),
  effect('bandwidth_traffic.initiator', stream, 2, completions, [6, 0, 0], [0, 0, 6]),
  effect('bandwidth_traffic.target', stream, 2, peers, [1], [2]),
  effect('bandwidth_traffic.bidirectional', stream, true, completions, [6, 0, 0], [6, 6, 0]),
  effect('bandwidth_traffic.iterations', stream, 4, completions, [6, 0, 0], [4, 0, 0]),
  effect('pingpong_traffic.initiator', pings, 2, completions, [6, 6, 0], [0, 6, 6]),
  effect('pingpong_traffic.target', pings, 2, completions, [6, 6, 0], [6, 0, 6]),
  effect('pingpong_traffic.iterations', pings, 4, completions, [6, 6, 0], [4, 4, 0]),
  effect('pingpong_traffic.use_event', pings, true, samples, 0, 6),
  effect('pingpong_traffic.sample_latency', pings, true, samples, 0, 6),
  effect('shaped_traffic.shape', shaped(), 'SHAPE_INCAST', completions, [6, 0, 0], [0, 6, 0]),
  effect('shaped_traffic.qps_per_flow', shaped(), 2, peers, [1], [1, 1]),
  effect('shaped_traffic.iterations', shaped(), 4, completions, [6, 0, 0], [4, 0, 0]),
  effect('shaped_traffic.bidirectional', shaped(), true, completions, [6, 0, 0], [6, 6, 0]),
  effect('shaped_traffic.ping_pong', shaped(), true, completions, [6, 0, 0], [6, 6, 0]),
  effect('collective_traffic.operation', reduce, 'COLLECTIVE_ALL_REDUCE', completions, [6, 6, 6], [12, 12, 12]),
  effect('collective_traffic.size_bytes', reduce, 24, posted, ['WRITE_IMMEDIATE 4'], ['WRITE_IMMEDIATE 8']),
  effect('collective_traffic.chunk_bytes', reduce, 2, completions, [6, 6, 6], [12, 12, 12]),
  effect('collective_traffic.qps_per_flow', reduce, 2, peers, [1, 2], [1, 1, 2, 2]),
  effect('collective_traffic.iterations', reduce, 1, completions, [6, 6, 6], [4, 4, 4]),
  effect('outstanding_per_qp', shaped({ qpsPerFlow: 2 }), 3, grant('maxOutstanding'), 8, 6),
  effect('incast_traffic.sinks', incast, [2], completions, [6, 0, 0], [0, 0, 6]),
  effect('incast_traffic.sources.any_subset', incast, 2, peers, [1, 2], [1]),
  effect('incast_traffic.degree', incast, 2, (run, id) => run.record.patterns[id].burstTimes.samples, 6, 3),
  effect('incast_traffic.rest', incast, { nanos: 2e6 }, dueGaps, [1000], [2000]),
  effect('open_loop_parameters.offered_load_gbps', paced, 0.001024, dueGaps, [1000], [500]),
  effect(
    'open_loop_parameters.arrival_time_distribution_type',
    paced,
    'ARRIVAL_TIME_DISTRIBUTION_POISSON',
    (run, id) => dueGaps(run, id).length > 1,
    false,
    true,
  ),
  effect('closed_loop_max_outstanding', six(), 3, grant('maxOutstanding'), 8, 3),
  effect('threads', six(flows(3)), 2, grant('threads'), 1, 2),
  effect(`${TRAFFIC}.time_every`, six(), 100, (run, id) => Number(resultOf(run, id).numLatencyObtained), 6, 1),
  effect('override_queue_depth', six(), 20, grant('sendDepth'), 8, 20),
  effect(
    'validate_op_buffers',
    six(),
    true,
    (run, id) => metric(resultOf(run, id), 'operations validated'),
    undefined,
    6,
  ),
  effect(
    'completion_queue_policy',
    six(flows(2)),
    'COMPLETION_QUEUE_POLICY_SHARED_CQ',
    grant('completionQueues'),
    2,
    1,
  ),
  effect(
    'metrics_collection.enable_per_second_stats',
    timed,
    true,
    (run, id) =>
      resultOf(run, id).perQueuePairResults[0].perOpTypeSizeResults[0].statisticsPerSecond?.statistics.length,
    undefined,
    1,
  ),
  effect('metrics_collection.enable_tracing', six(), true, (run, id) => trace(run, id).length, 0, 6),
  effect('metrics_collection.tracing_warmup_iterations', six(traced), 2, (run, id) => trace(run, id).length, 6, 4),
  effect(`${TRAFFIC}.op_ratio.0.op_code`, six(), 'RDMA_OP_SEND_RECEIVE', received, 0, 6),
  effect(`${TRAFFIC}.op_ratio.1.ratio`, mixed(), 1, posted, ['WRITE 8'], ['WRITE 8', 'READ 9']),
  effect(`${TRAFFIC}.op_ratio.0.op_size`, mixed(), 5, posted, ['WRITE 8'], ['WRITE 5']),
  effect(`${TRAFFIC}.op_ratio.1.initiators`, mixed({ ratio: 1 }), [1], posted, ['WRITE 8', 'READ 9'], ['WRITE 8']),
  effect(
    `${TRAFFIC}.message_size_distribution_type`,
    mixed(),
    'MESSAGE_SIZE_DISTRIBUTION_FIXED',
    posted,
    ['WRITE 8'],
    ['WRITE 64'],
  ),
  effect(`${TRAFFIC}.size_distribution_params_in_bytes.mean`, six(), 5, posted, ['WRITE 64'], ['WRITE 5']),
  effect(`${TRAFFIC}.experiment_time`, timed, { nanos: 3e8 }, (run, id) => partOf(run, id).windowNs, 2e8, 3e8),
  effect(`${TRAFFIC}.delay_time`, timed, { nanos: 1e8 }, startNs, 0, 1e8),
  effect(`${TRAFFIC}.buffer_time`, timed, { nanos: 1e8 }, startNs, 0, 1e8),
  effect(
    `${TRAFFIC}.num_prepost_receive_ops`,
    six({ ops: ['SEND_RECEIVE'] }),
    2000,
    (run, id) => grant('receiveDepth', 1)(run, id) > 2000,
    false,
    true,
  ),
];

const posts = (name: string) => (run: LocalRun, id: number) =>
  logged(run, 'post')
    .filter(({ qp }) => qp === logged(run, 'rtr')[id].qp)
    .map((post) => post[name]);
const inPairs = counted(4, { ...oneFlow, tuning: { batchSize: 2 } });

/** These share a run too. Each has one RC queue pair, so the nth that the device connects is pattern n's. */
export const atTheDevice: Effect[] = [
  effect(`${TRAFFIC}.batch_size`, inPairs, 4, posts('last'), [0, 1, 0, 1], [0, 0, 0, 1]),
  effect(`${TRAFFIC}.signal_only_last_op_in_batch`, inPairs, true, posts('signalled'), [1, 1, 1, 1], [0, 1, 0, 1]),
  effect(`${TRAFFIC}.signal_every`, six(), 4, posts('signalled'), [1, 1, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1]),
  effect(`${TRAFFIC}.inline_threshold`, inPairs, 64, posts('inline'), [0, 0, 0, 0], [1, 1, 1, 1]),
  effect('populate_op_buffers', inPairs, true, (run, id) => new Set(posts('first_byte')(run, id)).size, 1, 4),
  effect(`${TRAFFIC}.traffic_class`, inPairs, 106, (run, id) => logged(run, 'rtr')[id].traffic_class, 0, 106),
  effect(
    `${TRAFFIC}.first_flow_label`,
    inPairs,
    777,
    (run, id) => logged(run, 'rtr')[id].flow_label === 777,
    false,
    true,
  ),
  effect(`${TRAFFIC}.min_rnr_timer`, inPairs, 3, (run, id) => logged(run, 'rtr')[id].min_rnr_timer, 12, 3),
  effect(`${TRAFFIC}.timeout`, inPairs, 19, (run, id) => logged(run, 'rts')[id].timeout, 14, 19),
];

const plain = {
  groupSize: 2,
  memoryResourcePolicy: { pdAllocationPolicy: 'PD_PER_FOLLOWER' },
  trafficPatterns: [counted(12, { ...flows(2), ops: ['SEND_RECEIVE'] })],
};
const pinned = {
  ...plain,
  threadAffinityType: 'THREAD_AFFINITY_EXPLICIT',
  explicitThreadAffinityParam: { explicitThreadAffinityConfigs: [{}] },
};
const ranged = {
  ...plain,
  trafficPatterns: [six(), six()],
  threadAffinityType: 'THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN',
  threadAffinityParam: { followerIdToCpuMin: { 0: 0 }, followerIdToCpuMax: { 0: 2 } },
};
const CORE = 'explicit_thread_affinity_param.explicit_thread_affinity_configs.0';
const MEMORY = 'memory_resource_policy';
const cores = (run: LocalRun) => run.record.followers[0].setUp.granted.flatMap((one) => one.cores);
const keys = (run: LocalRun) => new Set(logged(run, 'post').map(({ lkey }) => lkey)).size;

/** Each of these changes needs a run of its own. */
export const ofExperiments: Effect[] = [
  effect('group_size', plain, 3, (run) => run.report.followerResults.length, 2, 3),
  effect(
    'traffic_patterns.0.shaped_traffic.rails',
    { trafficPatterns: [shaped()] },
    'RAILS_CROSS',
    // One host has no rails to cross. test/unit/model/shapes.test.ts follows the flows on hosts that have.
    (run) => run.record.cause?.split(':')[0],
    undefined,
    'No flow can cross rails',
  ),
  effect(
    'follower_names',
    plain,
    ['b'],
    (run) => run.report.followerResults.map((one) => one.followerAlias),
    ['local-0', 'local-1'],
    ['b', 'local-1'],
  ),
  effect('description', plain, 'Rack 7', (run) => run.stdout.includes('Rack 7'), false, true),
  effect(
    'follower_alias_to_id',
    plain,
    { b: 0, a: 1 },
    (run) => run.report.followerResults.map((one) => one.followerAlias),
    ['local-0', 'local-1'],
    ['b', 'a'],
  ),
  effect(
    'traffic_patterns.0.global_traffic_id',
    plain,
    5,
    (run) => run.record.followers[0].setUp.granted[0].patternId,
    0,
    5,
  ),
  effect('traffic_patterns.0.connection_type', plain, 'CONNECTION_TYPE_UD', (run) => logged(run, 'rts').length, 2, 0),
  effect(
    `traffic_patterns.0.${TRAFFIC}.required_completions_for_success`,
    { ...plain, trafficPatterns: [pattern({ ...oneFlow, seconds: 0.1 })] },
    2e9,
    (run) => run.status,
    0,
    1,
  ),
  effect(
    `${MEMORY}.pd_allocation_policy`,
    plain,
    'PD_PER_QP',
    (run) => run.record.followers[0].setUp.protectionDomains,
    1,
    2,
  ),
  effect(`${MEMORY}.qp_mr_mapping`, plain, 'QP_USES_MRS_IN_PD', keys, 2, 1),
  effect(`${MEMORY}.num_mrs_per_qp`, plain, 2, keys, 2, 4),
  effect(`${MEMORY}.num_mrs_per_pd`, plain, 3, keys, 2, 3),
  // test/lab/rdma-cm.test.ts sees it at work.
  effect(
    'traffic_patterns.0.shared_receive_queue',
    { trafficPatterns: [six({ ops: ['SEND_RECEIVE'] })] },
    true,
    // test/lab/more-verbs.test.ts has it on a device with SRQs.
    (run) => run.record.problems[0]?.code,
    undefined,
    'no-srq',
  ),
  effect('rdma_cm', plain, true, (run) => run.record.problems[0]?.code, undefined, 'no-rdma-cm'),
  effect('thread_affinity_type', plain, 'THREAD_AFFINITY_PER_TRAFFIC_PATTERN', cores, [], [0]),
  effect(`${CORE}.follower_id`, pinned, 1, cores, [0], []),
  effect(`${CORE}.traffic_pattern_id`, pinned, 1, cores, [0], []),
];

/** The same, on a computer with two cores or more. */
export const onTwoCores: Effect[] = [
  effect(`${CORE}.cpu_core_id`, pinned, 1, cores, [0], [1]),
  effect('thread_affinity_param.follower_id_to_cpu_min', ranged, { 0: 1 }, cores, [0, 1], [1, 1]),
  effect('thread_affinity_param.follower_id_to_cpu_max', ranged, { 0: 1 }, cores, [0, 1], [0, 0]),
];

const inGpus = {
  groupSize: 2,
  trafficPatterns: [counted(1, oneFlow)],
  memory: { kind: 'MEMORY_CUDA', followers: [{ followerId: 0, kind: 'MEMORY_ROCM' }] },
};
const ofGpus = (name: string) => (run: LocalRun) => run.record.followers.map(({ setUp }) => setUp.gpu?.[name]).join();

/** The same, on the stand-in GPUs. */
export const onStandInGpus: Effect[] = [
  effect('memory.kind', inGpus, 'MEMORY_HOST', ofGpus('kind'), 'rocm,cuda', 'rocm,'),
  effect('memory.target_kind', inGpus, 'MEMORY_ROCM', ofGpus('kind'), 'rocm,cuda', 'rocm,rocm'),
  effect('memory.followers.0.follower_id', inGpus, 1, ofGpus('kind'), 'rocm,cuda', 'cuda,rocm'),
  effect('memory.followers.0.kind', inGpus, 'MEMORY_HOST', ofGpus('kind'), 'rocm,cuda', ',cuda'),
  effect(
    'memory.gpu',
    inGpus,
    'gdr0=1',
    (run) => /stand-in: allocated on (.+)/.exec(run.logs)?.[1],
    '0000:1B:00.0',
    '0000:9A:00.0',
  ),
  effect(
    'memory.registration',
    inGpus,
    'REGISTRATION_PEER_MEMORY',
    ofGpus('registration'),
    'dma-buf,dma-buf',
    'peer-memory,peer-memory',
  ),
];

/** The same, with a leader that no follower joins. */
export const ofLoneLeaders: Effect[] = [
  effect(
    'quorum_time_out_sec',
    { ...plain, quorumTimeOutSec: 1 },
    2,
    (run) => /within (\d+) s/.exec(run.record.cause)?.[1],
    '1',
    '2',
  ),
];

/** VerbsMarks has these, and they mean nothing here. Giving one such a value must get a warning that says so. */
export const inert = {
  [`traffic_patterns.0.${TRAFFIC}.size_distribution_params_in_bytes.min`]: 1,
  [`traffic_patterns.0.${TRAFFIC}.size_distribution_params_in_bytes.max`]: 1,
  [`traffic_patterns.0.${TRAFFIC}.op_ratio.0.expected_offered_load_ratio`]: 0.5,
  'traffic_patterns.0.metrics_collection.bypass_tdigest_buffering': true,
};

export const pathOf = (field: string) => field.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
