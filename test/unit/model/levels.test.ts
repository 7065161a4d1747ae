// The model's two levels must give the same answers, so that what is shown on stand-ins holds for the agents.
import { expect, test } from 'vitest';
import type { Experiment } from '../../../src-main/experiment/experiment.ts';
import { doctorStudy } from '../../../src-main/studies/doctor.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import type { Planned } from '../../../src-main/studies/study.ts';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import { type ModelCluster, modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { betweenPairs } from '../../model/runs.ts';
import { conductOn } from '../../model/studies.ts';

type Mishap = (model: ModelCluster) => unknown;

/** `mishap` befalls the cluster 300 ms into the traffic of a kept run. */
async function onBoth<Result>(
  description: Description,
  fabric: FabricSettings,
  plan: (target: Target) => Planned<Result>,
  mishap?: Mishap,
) {
  const on = async (level: 'agents' | 'stand-ins') => {
    const model = modelCluster({ counters: ['port_xmit_data', 'port_rcv_data', 'out_of_sequence'], ...description });
    const beganMs = model.clock.nowMs;
    const result = await conductOn(model, fabric, plan, {
      level,
      onEvent(told) {
        if (mishap && told.type === 'run' && told.event.type === 'start') setTimeout(() => mishap(model), 360);
      },
    });
    return { ...result, tookMs: model.clock.nowMs - beganMs };
  };
  return [await on('agents'), await on('stand-ins')];
}

const runOf = (experiment: Experiment) => (place: Target) =>
  runStudy({ place, experiment, criteria: null, tags: [], warnings: [] });
const causesOf = (problems: readonly Problem[]) =>
  problems.map(({ kind, code, host }) => `${kind} ${code} ${host}`).sort();
const near = (value: number | null | undefined) => (value ? expect.closeTo(value, -Math.log10(0.02 * value)) : value);
const PAIRS = [
  [0, 2],
  [1, 3],
];

test('doctor says the same', async () => {
  const faults = [
    { kind: 'port-down', host: 'gpu02', device: 1 },
    { kind: 'host-down', host: 'gpu03' },
  ] as const;
  const [whole, fast] = await onBoth(
    { hosts: 4, rails: 2, layout: 'routed-roce', faults: [...faults] },
    { device: 'all' },
    doctorStudy,
  );
  expect(whole.findings.filter(({ status }) => status !== 'pass').length).toBeGreaterThan(1);
  expect(fast.findings).toEqual(whole.findings);
});

test.each<[string, Description['layout'], Parameters<typeof betweenPairs>[1]]>([
  ['QPs hashed onto bonds', 'bonded-broadcom', { queuePairs: 3 }],
  ['READs on InfiniBand', 'infiniband-with-storage', { op: RdmaOp.RDMA_OP_READ, queuePairs: 4 }],
  ['small SENDs', 'routed-roce', { op: RdmaOp.RDMA_OP_SEND_RECEIVE, sizeBytes: 512 }],
  ['a ping-pong', 'pollara-ipv6', { op: RdmaOp.RDMA_OP_SEND_RECEIVE, sizeBytes: 8, pingPong: true }],
])('a kept run has the same ports and figures: %s', async (_name, layout, tuning) => {
  const description = { hosts: 4, rails: 2, layout, hostsPerLeaf: 2, uplinks: 3, noise: 0.05 };
  const [whole, fast] = (await onBoth(description, {}, runOf(betweenPairs(PAIRS, tuning)))).map(
    ({ record }) => record.run.record,
  );
  expect([whole.outcome, fast.outcome]).toEqual(['passed', 'passed']);
  expect(fast.followers.map(({ choice }) => choice)).toEqual(whole.followers.map(({ choice }) => choice));
  const [checks, sameChecks] = [whole, fast].map(({ portChecks }) =>
    portChecks?.map(({ sent, received }) => [sent.status, received.status]),
  );
  expect(checks).toHaveLength(4);
  expect(sameChecks).toEqual(checks);
  for (const id of [0, 1]) {
    const [expected, found] = [whole, fast].map(({ followers }) => followers[id].totals);
    expect(expected?.gbps).toBeGreaterThan(0);
    expect(expected?.latencies[0]?.p50Ns).toBeGreaterThan(0);
    expect(found).toMatchObject({
      gbps: near(expected?.gbps),
      latencies: [{ p50Ns: near(expected?.latencies[0]?.p50Ns) }],
    });
  }
});

test.each<[string, Mishap]>([
  ['link-went-down', (model) => model.inject({ kind: 'port-down', host: 'gpu03', device: 0 })],
  ['completion-failed', (model) => model.inject({ kind: 'dead-path', host: 'gpu01', peer: 'gpu03' })],
  ['agent-exited', (model) => model.agentsOn('gpu02')[0].kill()],
  ['follower-frozen', (model) => model.agentsOn('gpu04')[0].freeze()],
  ['completion-failed', (model) => model.inject({ kind: 'host-down', host: 'gpu03' })],
])('a run fails for the same cause: %s (%#)', async (code, mishap) => {
  const [whole, fast] = await onBoth({ hosts: 4, rails: 1 }, {}, runOf(betweenPairs(PAIRS, { seconds: 2 })), mishap);
  expect(whole.problems.map((problem) => problem.code)).toContain(code);
  expect(causesOf(fast.problems)).toEqual(causesOf(whole.problems));
});

test.each<[string, Description['faults']]>([
  [
    'a slow port and a late one',
    [
      { kind: 'slow-port', host: 'gpu03', device: 0, direction: 'receive', share: 0.6 },
      { kind: 'latency', host: 'gpu01', device: 0, extraNs: 20_000 },
      { kind: 'damaged-packets', host: 'gpu02', device: 0, perMillion: 10 },
      { kind: 'miscount', host: 'gpu04', device: 0, share: 0.5 },
    ],
  ],
  [
    'broken paths and a port with no QPs left',
    [
      { kind: 'dead-path', host: 'gpu01', peer: 'gpu02' },
      { kind: 'path-mtu', host: 'gpu04', device: 0, bytes: 1024 },
      { kind: 'out-of-queue-pairs', host: 'gpu05', device: 0 },
    ],
  ],
])('a fabric check comes to the same verdict in the same time: %s', async (_name, faults) => {
  const check = (target: Target) =>
    fabricStudy({ target, quick: false, timeNs: 4e8, seed: 1, tags: [], criteria: null });
  const [whole, fast] = await onBoth({ hosts: 5, rails: 1, noise: 0.02, faults }, {}, check);
  const [expected, found] = [whole, fast].map(
    ({
      record: {
        check: { verdict, paths, members, problems, warnings },
      },
    }) => ({
      suspects: verdict?.suspects.map(({ symptom, follows, members: ids }) => ({ symptom, follows, ids })),
      paths: paths.map(({ from, to, state, error }) => ({ from, to, state, error })),
      moved: members.map(({ errorCounters }) => errorCounters?.map(({ counter }) => counter)),
      causes: causesOf([...problems, ...warnings]),
    }),
  );
  expect(expected.suspects?.length).toBeGreaterThan(1);
  expect(found).toEqual(expected);
  expect(fast.record.check.paths).toMatchObject(
    whole.record.check.paths.map(({ gbps, latencyNs }) => ({ gbps: near(gbps), latencyNs: near(latencyNs) })),
  );
  expect(Math.abs(fast.tookMs / whole.tookMs - 1)).toBeLessThan(0.15);
});
