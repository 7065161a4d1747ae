import { expect, test } from 'vitest';
import { limits } from '../../../src-main/experiment/limits.ts';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { toText } from '../../../src-shared/wire/reflection.ts';
import {
  BY_OPS,
  configFrom,
  configText,
  examples,
  fixedSize,
  op,
  openLoop,
  type Parts,
  patternText,
  UD,
} from './configs.ts';

const flow = (fields) => `explicit_traffic { flows { ${fields} } }`;
const pingPong = (more = '') => `pingpong_traffic { target: 1 ${more} }`;
const incast = (fields, rest = 'rest { nanos: 100000000 }') => `incast_traffic { ${fields} ${rest} }`;
const INCAST = incast('sinks: 0 degree: 3');
const SEND = op('SEND_RECEIVE');
const only = (ids) => `{ specific_followers { participant: [${ids}] } }`;
const aliases = (...ids) => ids.map((id, index) => `follower_alias_to_id { key: "h${index}" value: ${id} }`).join('\n');
const RANGED = 'thread_affinity_type: THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN';
const EXPLICIT = 'thread_affinity_type: THREAD_AFFINITY_EXPLICIT';
const ranges = (min, max) =>
  `thread_affinity_param { follower_id_to_cpu_min { ${min} } follower_id_to_cpu_max { ${max} } }`;
const cores = (...entries) =>
  `explicit_thread_affinity_param { ${entries.map((entry) => `explicit_thread_affinity_configs { ${entry} }`).join(' ')} }`;
const memory = (fields) => `memory_resource_policy { ${fields} }`;

/** What differs from a sound config, the text that is marked, and the message. */
type Case = [Parts, string, RegExp];

const errors: Case[] = [
  [{ group: 'group_size: 1' }, 'group_size: 1', /from 2 to 16,384/],
  [{ group: 'group_size: 2000000000', flows: 'uniform_random_traffic {}' }, 'group_size: 2000000000', /from 2 to/],
  [{ top: 'quorum_time_out_sec: -1' }, 'quorum_time_out_sec: -1', /from 0/],
  [{ flows: '' }, 'traffic_patterns', /has no traffic/],
  [{ flows: 'explicit_traffic {}' }, 'explicit_traffic', /no flow/],
  [{ flows: flow('initiator: -1 target: 1') }, 'initiator: -1', /outside the group/],
  [{ flows: flow('initiator: 2 target: 2') }, 'target: 2', /to itself/],
  [{ flows: flow('target: 1 repeat: -1') }, 'repeat: -1', /from 0/],
  [{ flows: 'bandwidth_traffic {}' }, 'bandwidth_traffic', /to itself/],
  [{ flows: 'bandwidth_traffic { target: 1 iterations: -5 }' }, 'iterations: -5', /0 or more/],
  [{ pattern: `participants ${only('0, 2')}` }, 'target: 1', /not among this pattern's participants/],
  [{ pattern: `participants ${only('0, 1, 1')}` }, '1', /listed twice/],
  [{ pattern: `participants ${only('')}` }, 'specific_followers', /empty/],
  [{ pattern: 'participants { any_subset: 5 }' }, 'any_subset: 5', /from 4 followers/],
  [{ pattern: 'participants { all: false }' }, 'all: false', /names nobody/],
  [
    { flows: `uniform_random_traffic { initiators ${only(2)} targets ${only(2)} }` },
    'uniform_random_traffic',
    /itself/,
  ],
  [{ load: '' }, 'traffic_patterns', /no load/],
  [{ load: 'closed_loop_max_outstanding: -1' }, 'closed_loop_max_outstanding: -1', /from 0/],
  [{ load: openLoop(0) }, 'offered_load_gbps: 0', /above 0/],
  [{ load: openLoop('1e9') }, 'offered_load_gbps: 1e9', /in Gb\/s/],
  [{ load: openLoop('1e-20') }, 'offered_load_gbps: 1e-20', /days apart/],
  [{ load: 'open_loop_parameters { offered_load_gbps: 1 }' }, 'open_loop_parameters', /needs its arrivals/],
  [{ ops: '' }, 'traffic_characteristics', /no operation/],
  [{ ops: 'op_ratio { ratio: 1 }' }, 'op_ratio', /op_code/],
  [{ ops: 'op_ratio { op_code: RDMA_OP_READ ratio: 0 }' }, 'ratio: 0', /ratio: 1/],
  [{ ops: 'op_ratio { op_code: RDMA_OP_READ ratio: -1 }' }, 'ratio: -1', /from 0/],
  [{ ops: op('WRITE').repeat(65) }, 'op_ratio', /at most 64/],
  [{ ops: op('WRITE', 'initiators: 1') }, 'initiator: 0', /nothing to post/],
  [{ ops: op('WRITE', 'initiators: [0, 4]') }, '4', /outside the group/],
  [
    { ops: op('WRITE', 'initiators: 3'), flows: `uniform_random_traffic { initiators ${only(0)} }` },
    'initiators: 3',
    /Nobody would post/,
  ],
  [{ size: fixedSize(0) }, 'mean: 0', /size is 0/],
  [{ size: fixedSize(1.5) }, 'mean: 1.5', /whole number/],
  [{ size: fixedSize(2 ** 31) }, 'mean: 2147483648', /limit of 1 GiB/],
  [{ size: '', ops: op('WRITE', 'op_size: 8') }, 'traffic_characteristics', /DISTRIBUTION_BY_OPS/],
  [{ size: BY_OPS }, 'op_ratio', /Set op_size/],
  [{ connection: UD, ops: op('READ') }, 'op_code: RDMA_OP_READ', /only sends/],
  [{ connection: UD, ops: SEND, size: fixedSize(4097) }, 'mean: 4097', /one MTU/],
  [{ time: '' }, 'traffic_characteristics', /above 0/],
  [{ time: 'experiment_time { seconds: 9999999 }' }, 'experiment_time', /21 days/],
  [{ time: 'experiment_time { nanos: 1000000000 }' }, 'nanos: 1000000000', /to 999,999,999/],
  [{ traffic: 'delay_time { seconds: -1 }' }, 'delay_time', /negative/],
  [{ traffic: 'batch_size: 9' }, 'batch_size: 9', /closed_loop_max_outstanding is 8/],
  [{ load: openLoop(1), traffic: 'batch_size: 4', pattern: 'override_queue_depth: 2' }, 'batch_size: 4', /depth is 2/],
  [{ traffic: 'signal_every: -1' }, 'signal_every: -1', /from 0/],
  [{ traffic: 'signal_every: 9' }, 'signal_every: 9', /room for 9 operations outstanding, and has it for 8/],
  [{ traffic: 'signal_every: 3 batch_size: 2' }, 'signal_every: 3', /a multiple of the other/],
  [{ traffic: 'signal_every: 4 batch_size: 2 signal_only_last_op_in_batch: true' }, 'signal_every: 4', /Keep one/],
  [{ load: openLoop(1), traffic: 'signal_every: 4' }, 'signal_every: 4', /open loop.*equal to batch_size/],
  [{ traffic: 'time_every: 4', pattern: 'validate_op_buffers: true' }, 'time_every: 4', /validate_op_buffers/],
  [
    { traffic: 'time_every: 4', top: 'thread_affinity_type: THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE' },
    'time_every: 4',
    /separate posting thread/,
  ],
  [{ flows: pingPong(), pattern: 'threads: 2' }, 'threads: 2', /one thread/],
  [
    { flows: 'explicit_traffic { flows { target: 1 repeat: 9 } }', pattern: 'threads: 9' },
    'threads: 9',
    /9 threads share closed_loop_max_outstanding, which is 8/,
  ],
  [{ traffic: 'traffic_class: 256' }, 'traffic_class: 256', /0 to 255/],
  [{ traffic: 'timeout: 32' }, 'timeout: 32', /0 to 31/],
  [{ ops: SEND, traffic: 'min_rnr_timer: 32' }, 'min_rnr_timer: 32', /0 to 31/],
  ...[
    { traffic: 'max_ops_to_initiate: 100' },
    { flows: 'bandwidth_traffic { target: 1 iterations: 100 }' },
    { load: openLoop(0.0008) },
    { flows: INCAST },
  ].map(
    (parts): Case => [
      { ...parts, time: 'experiment_time { seconds: 1 } required_completions_for_success: 102' },
      'required_completions_for_success: 102',
      /never be reached/,
    ],
  ),
  [{ flows: pingPong(), ops: op('READ') }, 'op_code: RDMA_OP_READ', /cannot use READ/],
  [{ flows: pingPong(), ops: SEND + op('WRITE') }, 'op_ratio', /one operation of one size/],
  [{ flows: pingPong('use_event: true') }, 'use_event: true', /raises no event/],
  [{ flows: pingPong(), traffic: 'batch_size: 2' }, 'batch_size: 2', /one message at a time/],
  [{ flows: pingPong(), load: openLoop(1) }, 'open_loop_parameters', /cannot be open loop/],
  [{ flows: INCAST, ops: SEND }, 'op_code: RDMA_OP_SEND_RECEIVE', /READ or RDMA_OP_WRITE/],
  [{ flows: INCAST, ops: op('READ') + op('WRITE') }, 'op_ratio', /cannot mix/],
  [{ flows: INCAST, connection: UD }, UD, /need CONNECTION_TYPE_RC/],
  [{ flows: INCAST, ops: op('WRITE', 'initiators: [1, 2]') }, 'incast_traffic', /Follower 3 has nothing to post/],
  [{ flows: incast('sinks: 0 degree: 4') }, 'degree: 4', /3 sources, since a sink is never its own/],
  [{ flows: incast('sinks: 0') }, 'incast_traffic', /degree is 0/],
  [{ flows: incast('degree: 1') }, 'incast_traffic', /no sink/],
  [{ flows: incast('sinks: 0 degree: 3', '') }, 'incast_traffic', /no pace/],
  [
    {
      flows: incast('sinks: 0 degree: 3', ''),
      load: openLoop(100),
    },
    'offered_load_gbps: 100',
    /bursts are .* apart, but must be 10 µs/,
  ],
  [{ flows: incast('sinks: 0 degree: 3', 'rest { nanos: 9999 }') }, 'rest', /10 µs or more/],
  [
    { pattern: 'global_traffic_id: 3', top: patternText({ pattern: 'global_traffic_id:  3' }) },
    'global_traffic_id:  3',
    /earlier/,
  ],
  [{ top: aliases(0, 1, 3) }, 'follower_alias_to_id', /no alias has the id 2/],
  [{ top: aliases(0, 1, 2, 2) }, 'follower_alias_to_id', /belongs to 'h2'/],
  [{ top: aliases(0, 1, 2, 4) }, 'follower_alias_to_id', /outside the group/],
  [{ top: RANGED }, RANGED, /needs thread_affinity_param/],
  [{ top: EXPLICIT }, EXPLICIT, /needs explicit_thread_affinity_param/],
  [{ top: `${EXPLICIT} ${cores('')} ${ranges('', 'value: 2')}` }, 'explicit_thread_affinity_param', /Keep one/],
  [{ top: `${RANGED} ${ranges('value: 2', 'value: 2')}` }, 'follower_id_to_cpu_max', /has no core/],
  [{ top: `${RANGED} thread_affinity_param { follower_id_to_cpu_min {} }` }, 'follower_id_to_cpu_min', /no entry/],
  [{ top: `${EXPLICIT} ${cores('', 'cpu_core_id: 1')}` }, 'explicit_thread_affinity_configs', /already/],
  [{ top: `${EXPLICIT} ${cores('cpu_core_id: -1')}` }, 'cpu_core_id: -1', /0 or more/],
  [{ top: memory('qp_mr_mapping: QP_USES_MRS_IN_PD num_mrs_per_qp: 2') }, 'num_mrs_per_qp: 2', /goes with/],
  [{ top: memory('qp_mr_mapping: QP_HAS_DEDICATED_MRS num_mrs_per_pd: 2') }, 'num_mrs_per_pd: 2', /goes with/],
  [{ top: memory('num_mrs_per_qp: 0') }, 'num_mrs_per_qp: 0', /from 1/],
  [{ flows: 'uniform_random_traffic { qps_per_flow: 100000 }' }, 'traffic_patterns', /300,000 queue pairs, over/],
  [
    { group: 'group_size: 16000', flows: 'uniform_random_traffic {}' },
    'traffic_patterns',
    /group would have 255,984,000/,
  ],
  [{ top: 'traffic_patterns {}'.repeat(limits.patterns) }, 'traffic_patterns', /at most 4,096 patterns/],
];

const warnings: Case[] = [
  [{ size: fixedSize('8 max: 16') }, 'max: 16', /always the mean/],
  [{ ops: op('WRITE', 'op_size: 8') }, 'op_size: 8', /needs MESSAGE_SIZE_DISTRIBUTION_BY_OPS/],
  [
    { ops: op('WRITE', 'op_size: 8'), size: `${BY_OPS} size_distribution_params_in_bytes { mean: 8 }` },
    'size_distribution_params_in_bytes',
    /no effect/,
  ],
  [{ ops: `${SEND} op_ratio { op_code: RDMA_OP_READ ratio: 0 }` }, 'ratio: 0', /never posted/],
  [{ ops: op('WRITE', 'expected_offered_load_ratio: 0.5') }, 'expected_offered_load_ratio: 0.5', /works it out/],
  [{ ops: op('WRITE', 'initiators: [0, 1]') }, '1', /initiates no flow/],
  [
    {
      ops: op('WRITE', 'initiators: 0'),
      flows: 'explicit_traffic { flows { target: 1 } flows { initiator: 2 target: 3 } bidirectional: true }',
    },
    'flows',
    /left out/,
  ],
  [{ traffic: 'inline_threshold: 999' }, 'inline_threshold: 999', /larger than 999/],
  [{ ops: op('READ'), traffic: 'inline_threshold: 1000' }, 'inline_threshold: 1000', /never inline/],
  [{ ops: op('READ'), pattern: 'populate_op_buffers: true' }, 'populate_op_buffers: true', /no effect/],
  [{ traffic: 'signal_only_last_op_in_batch: true' }, 'signal_only_last_op_in_batch: true', /no effect/],
  [{ traffic: 'num_prepost_receive_ops: 4' }, 'num_prepost_receive_ops: 4', /no receives/],
  [{ traffic: 'min_rnr_timer: 4' }, 'min_rnr_timer: 4', /no receives/],
  [{ connection: UD, ops: SEND, traffic: 'timeout: 4' }, 'timeout: 4', /no acknowledgement/],
  [{ pattern: 'override_queue_depth: 4' }, 'override_queue_depth: 4', /never has 8 outstanding/],
  [{ traffic: 'max_ops_to_initiate: 5', flows: pingPong('iterations: 6') }, 'max_ops_to_initiate: 5', /short of/],
  [{ traffic: 'max_ops_to_initiate: 5 buffer_time { seconds: 1 }' }, 'max_ops_to_initiate: 5', /none to measure/],
  [{ load: openLoop(0.000001) }, 'offered_load_gbps: 0.000001', /8 s apart/],
  [
    { load: openLoop(0.0008, 'POISSON'), traffic: 'required_completions_for_success: 110' },
    'required_completions_for_success: 110',
    /unlikely/,
  ],
  [{ flows: INCAST, load: openLoop(1) }, 'open_loop_parameters', /rest sets the pace/],
  [{ flows: INCAST, ops: op('READ'), traffic: 'batch_size: 3' }, 'closed_loop_max_outstanding: 8', /burst is 9 READs/],
  [
    { pattern: 'metrics_collection { tracing_warmup_iterations: 5 }' },
    'tracing_warmup_iterations: 5',
    /tracing is off/,
  ],
  [{ pattern: 'metrics_collection { bypass_tdigest_buffering: true }' }, 'bypass_tdigest_buffering: true', /t-digest/],
  [{ top: cores('') }, 'explicit_thread_affinity_param', /no effect/],
  [{ top: ranges('', 'value: 2') }, 'thread_affinity_param', /no effect/],
  [{ top: `${EXPLICIT} ${cores('traffic_pattern_id: 7')}` }, 'traffic_pattern_id: 7', /pins nothing/],
  [{ top: `${EXPLICIT} ${cores('follower_id: 3')}` }, 'explicit_thread_affinity_configs', /no part/],
];

function found(parts: Parts) {
  const text = configText(parts);
  return readConfig(text).diagnostics.map(({ severity, start, end, message }) => [
    severity,
    text.slice(start, end),
    message,
  ]);
}

const titled = (cases: Case[]) => cases.map(([parts, marked, message]) => ({ parts, marked, message }));

test.each(titled(errors))('refuses $marked: $message', ({ parts, marked, message }) => {
  expect(found(parts)).toEqual([['error', marked, expect.stringMatching(message)]]);
});

test.each(titled(warnings))('warns of $marked: $message', ({ parts, marked, message }) => {
  expect(found(parts)).toEqual([['warning', marked, expect.stringMatching(message)]]);
});

test.each<[string, Parts]>([
  ['a closed loop as deep as the device grants', { load: 'closed_loop_max_outstanding: 0', traffic: 'batch_size: 64' }],
  ['a ping-pong with no load', { flows: pingPong('use_event: true'), load: '', ops: op('WRITE_IMMEDIATE') }],
  ['a ping-pong on UD', { flows: pingPong(), connection: UD, ops: SEND, size: fixedSize(4096) }],
  ['an incast paced by its load', { flows: incast('sinks: [0, 1] degree: 3', ''), load: openLoop(0.1) }],
  [
    'a silent end of a two-way flow',
    { flows: 'bandwidth_traffic { target: 1 bidirectional: true }', ops: op('READ', 'initiators: 1') },
  ],
  ['min and max that repeat the mean', { size: fixedSize('8 min: 8 max: 8') }],
  ['a message as large as the inline threshold', { traffic: 'inline_threshold: 1000' }],
  ['all-to-all on 2,000 followers', { group: 'group_size: 2000', flows: 'uniform_random_traffic {}' }],
  ['100,000 queue pairs in a follower', { flows: flow('target: 1 repeat: 100000') }],
])('%s is sound', (_, parts) => {
  expect(found(parts)).toEqual([]);
});

test.each(examples)('$name is titled, described and sound, also as it is saved with a run', ({ text }) => {
  expect(text).toMatch(/^# \S.*\n/);
  expect(configFrom(text).description).not.toBe('');
  expect(readConfig(text).diagnostics).toEqual([]);
  const { config } = planExperiment(configFrom(text));
  const again = readConfig(toText('Experiment', config));
  expect(again.diagnostics).toEqual([]);
  expect(planExperiment(again.config).config).toEqual(config);
});
