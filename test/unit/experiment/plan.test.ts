import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planFrom } from '../../../agent/protocol/ready-response.ts';
import { overviewOf } from '../../../src-main/experiment/overview.ts';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { readyResponseOf } from '../../../src-main/experiment/ready-response.ts';
import { layOutEnd } from '../../../src-shared/rdma/traffic/buffer-layout.ts';
import { followerIds } from '../../../src-shared/rdma/traffic/participants.ts';
import { receiveDepthOf, sendDepthOf } from '../../../src-shared/rdma/traffic/queue-depths.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import type { PatternPlan } from '../../../src-shared/wire/generated/messages.ts';
import { BY_OPS, configFrom, configText, examples, op, openLoop, type Parts, patternText } from './configs.ts';

const planOf = (parts: Parts) => planExperiment(configFrom(configText(parts)));
const partOf = (parts: Parts, id: number) => planOf(parts).forFollower(id).patterns[0];
/** The same in VerbsMarks' message. */
const readyOf = (parts: Parts, id: number) => readyResponseOf(planOf(parts), id).perFollowerTrafficPatterns[0];
/** "id>peer" initiates, "id<peer" is a target, and "id<>peer" is both. */
const ends = (parts: Parts, id: number) =>
  partOf(parts, id)?.queuePairs.map(
    (qp) => `${qp.queuePairId}${qp.isTarget ? '<' : ''}${qp.isInitiator ? '>' : ''}${qp.peerId}`,
  );
const roles = (parts: Parts, id: number) =>
  ends(parts, id)
    ?.map((end) => end.replace(/^\d+/, ''))
    .sort();

describe('queue pairs', () => {
  test('explicit flows are numbered in order, and a follower is told only its own', () => {
    const parts = { flows: 'explicit_traffic { flows { target: 1 repeat: 2 } flows { initiator: 2 target: 1 } }' };
    expect([0, 1, 2, 3].map((id) => ends(parts, id))).toEqual([
      ['0>1', '1>1'],
      ['0<0', '1<0', '2<2'],
      ['2>1'],
      undefined,
    ]);
    expect(readyOf(parts, 2).explicitTraffic.flows).toEqual([{ initiator: 2, target: 1, repeat: 0 }]);
    expect(readyOf(parts, 1).peers.participant).toEqual([0, 2]);
  });

  test('uniform traffic shares queue pairs where both ends initiate', () => {
    const parts = {
      flows: 'uniform_random_traffic { initiators { any_subset: 2 } qps_per_flow: 2 }',
      pattern: 'participants { any_subset: 3 }',
    };
    expect([0, 2, 3].map((id) => roles(parts, id))).toEqual([
      ['<>1', '<>1', '>2', '>2'],
      ['<0', '<0', '<1', '<1'],
      undefined,
    ]);
  });

  test('an end that has no operation is no initiator', () => {
    const ops = op('WRITE', 'initiators: 1');
    expect(ends({ ops, flows: 'bandwidth_traffic { target: 1 bidirectional: true }' }, 0)).toEqual(['0<1']);
    expect(roles({ ops, flows: 'uniform_random_traffic {}' }, 2)).toEqual(['<1']);
  });

  test('a ping-pong posts at both ends, and one begins', () => {
    const parts = { flows: 'pingpong_traffic { initiator: 3 target: 1 iterations: 5000000000 }', load: '' };
    expect([ends(parts, 3), ends(parts, 1)]).toEqual([['0<>1'], ['0<>3']]);
    expect(readyOf(parts, 3)).toMatchObject({ isPingpongInitiator: true, iterations: 5e9 });
    expect(readyOf(parts, 1).isPingpongInitiator).toBe(false);
    expect(readyOf(parts, 1).closedLoopMaxOutstanding).toBeUndefined();
  });

  test("an incast's initiators are its sinks for READ and its sources for WRITE", () => {
    const flows = 'incast_traffic { sinks: [0, 1] degree: 2 rest { nanos: 1000000 } sources { any_subset: 3 } }';
    expect(roles({ flows, ops: op('READ') }, 0)).toEqual(['<>1', '>2']);
    expect(roles({ flows }, 0)).toEqual(['<2', '<>1']);
    expect(readyOf({ flows }, 2).incastTraffic.sources).toEqual({ specificFollowers: { participant: [0, 1, 2] } });
  });

  test.each<[Parts, number]>([
    [{}, 8],
    [{ pattern: 'override_queue_depth: 20' }, 20],
    [{ load: 'closed_loop_max_outstanding: 0' }, 0],
    [{ load: openLoop(1) }, 128],
    [{ load: openLoop(1), traffic: 'batch_size: 100' }, 200],
  ])('with %j both ends are %i deep', (parts, depth) => {
    expect([0, 1].map((id) => readyOf(parts, id).queuePairs[0].maxOutstandingOps)).toEqual([depth, depth]);
  });

  const repeated = (count: number) => `explicit_traffic { flows { target: 1 repeat: ${count} } }`;
  const limit = (operations: number) => `closed_loop_max_outstanding: ${operations}`;

  test.each<[Parts, number]>([
    [{ flows: repeated(8), load: limit(32) }, 4],
    [{ flows: repeated(3), load: limit(32) }, 11],
    [{ flows: repeated(100), load: limit(32) }, 1],
    [{ flows: repeated(8), load: limit(32), traffic: 'batch_size: 16' }, 16],
    [{ flows: repeated(8), load: limit(32), pattern: 'override_queue_depth: 20' }, 20],
    [{ flows: repeated(8), load: limit(0) }, 16],
    [{ flows: repeated(8), load: openLoop(1) }, 128],
    [{ flows: 'uniform_random_traffic { qps_per_flow: 2 }', load: limit(60) }, 10],
  ])('with %j a send queue is %i deep, and its peer knows', (parts, depth) => {
    expect([partOf(parts, 0).queuePairs[0].depth, partOf(parts, 1).queuePairs[0].peerDepth]).toEqual([depth, depth]);
  });

  const validated = { flows: repeated(64), load: limit(512), pattern: 'validate_op_buffers: true' };
  const slotsOf = ([part]: PatternPlan[]) => layOutEnd(part, part.queuePairs[0]).slots;

  test('validation needs a slot for each outstanding operation, not for each on every queue pair', () => {
    expect([0, 1].map((id) => slotsOf(planOf(validated).forFollower(id).patterns))).toEqual([8, 8]);
  });

  test.each([0, 1])(
    'with version 0.1.0 as follower %i, or as the leader, there are slots for the whole limit',
    (older) => {
      const plan = planExperiment(configFrom(configText(validated)), new Set([older]));
      const ours = 1 - older;
      const parts = [plan.forFollower(ours), planFrom(readyResponseOf(plan, ours), [0, 1])];
      expect(parts.map(({ patterns }) => slotsOf(patterns))).toEqual([512, 512]);
      expect(parts.map(({ patterns }) => patterns[0].queuePairs[0].depth)).toEqual(ours === 0 ? [8, 8] : [0, 0]);
    },
  );

  test.each([
    [{}, 512],
    [{ peerDepth: 1000 }, 4000],
    [{ extraReceives: 7 }, 519],
    [{ queuePairs: 4096 }, 32],
    [{ bufferBytes: 2 ** 30 }, 16],
    [{ deviceLimit: 100, extraReceives: 7 }, 100],
  ])('with %j a receive queue is %i deep', (needs, depth) => {
    const usual = { peerDepth: 16, extraReceives: 0, queuePairs: 1, bufferBytes: 0, deviceLimit: 32_768 };
    expect(receiveDepthOf({ ...usual, ...needs })).toBe(depth);
  });

  test.each([
    [32, ['Shared among 3 queue pairs in whole batches, this keeps only 24 outstanding. Make it a multiple of 24.']],
    [48, []],
  ])(
    'a limit of %i over three queue pairs, in batches of 8 with one completion, warns of %j',
    (operations, expected) => {
      const traffic = 'batch_size: 8 signal_only_last_op_in_batch: true';
      const { diagnostics } = readConfig(configText({ flows: repeated(3), load: limit(operations), traffic }));
      expect(diagnostics.map(({ message }) => message)).toEqual(expected);
    },
  );
});

test("each follower's interval and shares follow its own mix", () => {
  const parts = {
    flows: 'bandwidth_traffic { target: 1 bidirectional: true }',
    load: openLoop(2),
    size: BY_OPS,
    ops: op('WRITE', 'op_size: 1000') + op('READ', 'op_size: 3000 initiators: 1'),
    traffic: 'batch_size: 4',
  };
  const shares = ({ trafficCharacteristics }) =>
    trafficCharacteristics.opRatio.map((one) => one.expectedOfferedLoadRatio);
  const [first, second] = [readyOf(parts, 0), readyOf(parts, 1)];
  expect([first, second].map((part) => part.openLoopParameters.averageInterval.nanos)).toEqual([4000, 8000]);
  expect([first, second, planOf(parts).config.trafficPatterns[0]].map(shares)).toEqual([
    [1, 0],
    [0.25, 0.75],
    [0.25, 0.75],
  ]);
  expect(first).toMatchObject({ numberToPostAtOnce: 4, queuePairs: [{ maxOpSize: 3000 }] });
});

test('patterns keep their ids, the rest get the lowest unused, and the longest sets the time', () => {
  const late = patternText({
    pattern: 'global_traffic_id: 1',
    traffic: 'delay_time { seconds: 3 } buffer_time { seconds: 2 }',
  });
  const plan = planOf({ top: late + patternText() });
  expect(plan.config.trafficPatterns.map(({ globalTrafficId }) => globalTrafficId)).toEqual([0, 1, 2]);
  expect(plan.plannedNs).toBe(8e9);
});

test.each([
  ['TYPE_NONE', '', [null, null, null]],
  ['PER_TRAFFIC_PATTERN', '', ['0 0 false', '70 70 false', '1 1 false']],
  ['PER_TRAFFIC_PATTERN_STRICT', '', ['0 0 true', '70 70 true', '1 1 true']],
  ['TRAFFIC_PATTERN_SEPARATE', '', ['0 1 false', '140 141 false', '2 3 false']],
  ['TRAFFIC_PATTERN_SEPARATE_STRICT', '', ['0 1 true', '140 141 true', '2 3 true']],
  [
    'PER_FOLLOWER_AND_TRAFFIC_PATTERN',
    'thread_affinity_param { follower_id_to_cpu_min { key: 1 value: 2 } follower_id_to_cpu_max { key: 1 value: 4 } }',
    ['2 2 false', '3 3 false', '2 2 false'],
  ],
  [
    'EXPLICIT',
    'explicit_thread_affinity_param { explicit_thread_affinity_configs { follower_id: 1 traffic_pattern_id: 70 } }',
    [null, '0 0 false', null],
  ],
])('THREAD_AFFINITY_%s pins as the schema says', (type, parameters, expected) => {
  const more = patternText({ pattern: 'global_traffic_id: 70' }) + patternText();
  const plan = planOf({ top: `${more} thread_affinity_type: THREAD_AFFINITY_${type} ${parameters}` });
  const pins = plan.forFollower(1).patterns.map(({ pinning: info }) => info && Object.values(info).join(' '));
  expect(pins).toEqual(expected);
});

test.each([
  ['', { pdAllocationPolicy: 1, qpMrMapping: 1, numMrsPerQp: 1 }],
  [
    'pd_allocation_policy: PD_PER_FOLLOWER qp_mr_mapping: QP_USES_MRS_IN_PD',
    { pdAllocationPolicy: 3, qpMrMapping: 2, numMrsPerPd: 1 },
  ],
  ['num_mrs_per_pd: 4', { pdAllocationPolicy: 1, qpMrMapping: 2, numMrsPerPd: 4 }],
])('the memory policy { %s } is filled in, also for an idle follower', (fields, policy) => {
  expect(planOf({ top: `memory_resource_policy { ${fields} }` }).forFollower(3).memoryPolicy).toEqual(policy);
});

test('all-to-all on 256 followers gives each 255 queue pairs, and too many flows to draw', () => {
  const plan = planOf({ group: 'group_size: 256', flows: 'uniform_random_traffic {}' });
  const queuePairs = followerIds(256).flatMap((id) => plan.forFollower(id).patterns[0].queuePairs);
  expect(queuePairs).toHaveLength(256 * 255);
  expect(new Set(queuePairs.map(({ queuePairId }) => queuePairId)).size).toBe((256 * 255) / 2);
  expect(overviewOf(plan.config)).toMatchObject({ queuePairs: 256 * 255, patterns: [{ flows: null }] });
});

test('the overview says who sends to whom', () => {
  const flows = 'explicit_traffic { flows { target: 1 repeat: 2 } flows { target: 1 } flows { initiator: 2 } }';
  expect(overviewOf(configFrom(configText({ flows }))).patterns[0]).toMatchObject({
    flows: [
      { initiator: 0, target: 1, queuePairs: 3 },
      { initiator: 2, target: 0, queuePairs: 1 },
    ],
    members: [0, 1, 2],
    connections: 4,
    experimentNs: 1e9,
  });
});

/** It has only whole nanoseconds, and does not say how the peer shares its limit. */
function asReadyResponseTellsIt(plan) {
  const rounded = ({ openLoop: open }) => open && { ...open, meanIntervalNs: Math.round(open.meanIntervalNs) };
  const ends = (part) => part.queuePairs.map((qp) => ({ ...qp, peerDepth: sendDepthOf(part, 1) }));
  return {
    ...plan,
    patterns: plan.patterns.map((part) => ({ ...part, openLoop: rounded(part), queuePairs: ends(part) })),
  };
}

describe("VerbsMarks' ReadyResponse", () => {
  test('has whole nanoseconds where the plan has the exact interval', () => {
    const parts = { load: openLoop(100), size: BY_OPS, ops: op('WRITE', 'op_size: 64') };
    expect(partOf(parts, 0).openLoop.meanIntervalNs).toBe(5.12);
    expect(readyOf(parts, 0).openLoopParameters.averageInterval).toEqual({ seconds: 0, nanos: 5 });
  });

  test('loses nothing else of any example, there and back', () => {
    for (const { text } of examples) {
      const plan = planExperiment(configFrom(text));
      const ids = followerIds(plan.config.groupSize);
      for (const id of ids)
        expect(planFrom(readyResponseOf(plan, id), ids)).toEqual(asReadyResponseTellsIt(plan.forFollower(id)));
    }
  });

  test('may give a delay, a batch and a depth in places that our leader does not use', () => {
    const part = {
      trafficCharacteristics: { delayTime: { seconds: 1 } },
      initialDelayBeforePosting: { nanos: 5 },
      numberToPostAtOnce: 100,
      queuePairs: [{ maxOutstandingOps: 300 }, { overrideQueueDepth: 400, maxOutstandingOps: 300 }, {}].map((qp) => ({
        ...qp,
        isInitiator: true,
      })),
    };
    expect(planFrom(create('ReadyResponse', { perFollowerTrafficPatterns: [part, {}] }), [0]).patterns).toMatchObject([
      { delayNs: 1e9 + 5, batch: 100, queuePairs: [{ depth: 300 }, { depth: 400 }, { depth: 200 }] },
    ]);
  });

  test("is refused if a pattern's queue pairs differ in a setting of the pattern", () => {
    const perFollowerTrafficPatterns = [{ globalTrafficPatternId: 3, queuePairs: [{ trafficClass: 4 }, {}] }];
    expect(() => planFrom(create('ReadyResponse', { perFollowerTrafficPatterns }), [0])).toThrow(
      'cannot run pattern 3, whose queue pairs differ in traffic_class.',
    );
  });
});

test('the two ends of every generated plan agree, also through a ReadyResponse, and the overview adds up to the plans', () => {
  const id = fc.nat(5);
  const some = fc.uniqueArray(id, { minLength: 1 }).map((ids) => ids.join());
  const set = fc.oneof(
    fc.constant('{}'),
    some.map((ids) => `{ specific_followers { participant: [${ids}] } }`),
  );
  const pair = fc.uniqueArray(id, { minLength: 2, maxLength: 2 }).map(([a, b]) => `initiator: ${a} target: ${b}`);
  const flow = fc.tuple(pair, fc.nat(3)).map(([ends, repeat]) => `flows { ${ends} repeat: ${repeat} }`);
  const flows = fc.oneof(
    fc
      .tuple(fc.array(flow, { minLength: 1, maxLength: 5 }), fc.boolean())
      .map(([list, both]) => `explicit_traffic { ${list.join(' ')} bidirectional: ${both} }`),
    fc.tuple(pair, fc.boolean()).map(([ends, both]) => `bandwidth_traffic { ${ends} bidirectional: ${both} }`),
    pair.map((ends) => `pingpong_traffic { ${ends} }`),
    fc
      .tuple(set, set, fc.nat(3))
      .map(([from, to, count]) => `uniform_random_traffic { initiators ${from} targets ${to} qps_per_flow: ${count} }`),
    fc
      .tuple(some, set)
      .map(
        ([sinks, sources]) => `incast_traffic { sinks: [${sinks}] sources ${sources} degree: 1 rest { nanos: 50000 } }`,
      ),
  );
  const operation = fc
    .tuple(
      fc.constantFrom('WRITE', 'READ', 'SEND_RECEIVE'),
      fc.integer({ min: 1, max: 99_999 }),
      fc.oneof(fc.constant(''), some),
    )
    .map(([name, size, initiators]) => op(name, `op_size: ${size} initiators: [${initiators}]`));
  const ops = fc.array(operation, { minLength: 1, maxLength: 2 }).map((list) => list.join('\n'));
  const load = fc.constantFrom('closed_loop_max_outstanding: 4', openLoop(1));
  const pattern = fc.constantFrom('', 'validate_op_buffers: true');
  const kinds = new Set();

  fc.assert(
    fc.property(fc.record({ flows, ops, load, pattern }), (parts) => {
      const { config } = readConfig(configText({ ...parts, group: 'group_size: 6', size: BY_OPS }));
      fc.pre(config !== null);
      const plan = planExperiment(config);
      const overview = overviewOf(config);
      const endsById = new Map();
      for (const follower of followerIds(6)) {
        const [ours, theirs] = [plan.forFollower(follower), readyResponseOf(plan, follower)];
        expect([create('FollowerPlan', ours), create('ReadyResponse', theirs)]).toEqual([ours, theirs]);
        expect(planFrom(theirs, followerIds(6))).toEqual(asReadyResponseTellsIt(ours));
        const own = ours.patterns.flatMap((part) =>
          part.queuePairs.map((qp) => ({ part, qp, layout: layOutEnd(part, qp) })),
        );
        for (const end of own) endsById.set(end.qp.queuePairId, [...(endsById.get(end.qp.queuePairId) ?? []), end]);
        const bufferBytes = own.reduce((sum, { layout }) => sum + layout.totalBytes, 0);
        expect(overview.followers[follower]).toMatchObject({ queuePairs: own.length, bufferBytes });
      }
      expect(endsById.size).toBeGreaterThan(0);
      for (const [near, far, ...others] of endsById.values()) {
        kinds.add(near.part.trafficType);
        expect(others).toEqual([]);
        expect(near.qp.peerId).toBe(far.part.followerId);
        expect(near.qp.peerId).not.toBe(near.part.followerId);
        expect(far.qp).toEqual({
          ...near.qp,
          peerId: near.part.followerId,
          isInitiator: near.qp.isTarget,
          isTarget: near.qp.isInitiator,
          depth: near.qp.peerDepth,
          peerDepth: near.qp.depth,
        });
        expect(near.layout.slots).toBe(far.layout.slots);
        expect(near.layout.readableDistance).toBe(far.layout.readableDistance);
        expect([near, far].map(({ layout }) => layout.ownMix.length > 0)).toEqual([
          near.qp.isInitiator,
          far.qp.isInitiator,
        ]);
        const sizes = [...near.layout.ownMix, ...far.layout.ownMix].map(({ sizeBytes }) => sizeBytes);
        expect(near.qp.maxOpBytes).toBe(Math.max(...sizes));
      }
    }),
    { seed: 3, numRuns: 300 },
  );
  expect(kinds.size).toBe(5);
});
