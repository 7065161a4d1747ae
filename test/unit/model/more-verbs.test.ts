// Atomics, UC and SRQs: what is refused, and in which words. test/lab/more-verbs.test.ts has them on a real kernel.
import { expect, test } from 'vitest';
import { checkConfig } from '../../../src-main/experiment/check-config.ts';
import { completed } from '../../../src-main/experiment/experiment.ts';
import { type PerftestSettings, planPerftest } from '../../../src-main/experiment/perftest.ts';
import { beyondVerbsMarks } from '../../../src-main/experiment/verbsmarks.ts';
import { FinalValues } from '../../../src-main/leader/final-values.ts';
import { againstFlag } from '../../../src-main/shells/cli/options/perftest-flags.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import { PdAllocationPolicy } from '../../../src-shared/wire/generated/messages.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Host } from '../../model/hardware.ts';
import { openCluster, runOn } from '../../model/runs.ts';

const bw = (settings: PerftestSettings) => planPerftest({ test: 'bw', ...settings }).sizes[0];
const experimentOf = (settings: PerftestSettings) => ({ ...completed(bw(settings).config), groupSize: 2 });

async function run(settings: PerftestSettings, change?: (host: Host) => void) {
  const cluster = await openCluster(modelCluster({ hosts: 2, rails: 1, change }).launcher({}));
  return runOn(cluster, { experiment: experimentOf(settings) });
}

test.each([
  [{ op: 'fetch-add' }, 'no-atomics', /mlx5_0 has no atomics.*atomic_cap/, 'op_code: RDMA_OP_FETCH_ADD'],
  [{ connection: 'UC', op: 'send' }, 'no-uc', /mlx5_0 has no UC/, 'connection_type: CONNECTION_TYPE_UC'],
  [{ srq: true }, 'no-srq', /mlx5_0 has no shared receive queues.*max_srq/, 'shared_receive_queue'],
] as const)('%j runs, and is refused by name where it is lacking', async (settings, code, message, field) => {
  const able = await run(settings);
  expect(able.problems).toEqual([]);
  expect(able.gbpsOf(0)).toBeGreaterThan(0);

  const { problems, eventsOf } = await run(settings, ({ index, adapters }) => (adapters[0].basicVerbs = index === 1));
  expect([problems[0], eventsOf('start')]).toMatchObject([
    { code, followerId: 1, message: expect.stringMatching(message) },
    [],
  ]);
  expect(beyondVerbsMarks(experimentOf(settings))).toContain(field);
});

test.each([
  [{ op: 'cmp-swap', sizes: [64] }, '-s: A CMP_SWAP works on 8 bytes, not 64. Make the size 8.'],
  [{ op: 'fetch-add', connection: 'UC' }, 'UC carries only sends and writes, not FETCH_ADD. Use --op send, or -c RC.'],
  [{ op: 'read', connection: 'UC' }, 'not READ'],
  [{ op: 'write', srq: true }, 'Use --op send or --op write-imm, or leave out --srq.'],
  [{ connection: 'UC', rdmaCm: true }, 'RDMA CM connects only RC'],
] as const)('%j is refused with the alternative', (settings, words) => {
  expect(bw(settings).issues).toMatchObject([{ severity: 'error' }]);
  expect(againstFlag(bw(settings).issues[0]).message).toContain(words);
});

test('a config cannot validate a WRITE on UC, or give each QP of an SRQ a PD', () => {
  const onUc = experimentOf({ connection: 'UC' });
  onUc.trafficPatterns[0].validateOpBuffers = true;
  const memoryResourcePolicy = create('MemoryResourcePolicy', { pdAllocationPolicy: PdAllocationPolicy.PD_PER_QP });
  expect([
    ...checkConfig(onUc),
    ...checkConfig({ ...experimentOf({ srq: true }), memoryResourcePolicy }),
  ]).toMatchObject([
    { severity: 'error', message: expect.stringContaining('validated by a READ, which UC lacks') },
    { severity: 'error', message: expect.stringContaining('share its protection domain') },
  ]);
});

test('an atomic that one QP lost is not made good by one that another applied twice', () => {
  const values = new FinalValues();
  const counts = (peerId: number, ...all: number[]) =>
    all.map((count, queuePairId) => ({ queuePairId, peerId, count }));
  values.note(create('FollowerDetail', { followerId: 0, patterns: [{ atomicsCompleted: counts(1, 5, 5, 5) }] }));
  values.note(create('FollowerDetail', { followerId: 1, patterns: [{ atomicsApplied: counts(0, 5, 4, 6) }] }));
  expect(values.problems((id) => `n${id}`)).toMatchObject([
    { followerId: 1, message: expect.stringMatching(/queue pair 1 .*n0 completed 5 atomics, and the memory shows 4/) },
  ]);
});
