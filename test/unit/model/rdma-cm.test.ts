// Where RDMA CM is chosen, and where it is refused. test/lab/rdma-cm.test.ts has it on a real kernel.
import { expect, test } from 'vitest';
import { checkConfig } from '../../../src-main/experiment/check-config.ts';
import { ConnectionType, RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description, Host } from '../../model/hardware.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';

const toIwarp = ({ adapters }: Host) => adapters.forEach((adapter) => (adapter.iwarp = true));
const writes = (more = {}) => betweenPairs([[0, 1]], more);
const datagrams = writes({
  op: RdmaOp.RDMA_OP_SEND_RECEIVE,
  sizeBytes: 64,
  connectionType: ConnectionType.CONNECTION_TYPE_UD,
});

async function run(description: Partial<Description>, experiment = writes()) {
  const cluster = await openCluster(modelCluster({ hosts: 2, rails: 1, ...description }).launcher({}));
  return runOn(cluster, { experiment });
}

test('iWARP is connected through it unasked, by its IP address', async () => {
  const { problems, eventsOf, gbpsOf } = await run({ change: toIwarp });
  expect([problems, eventsOf('warning')]).toEqual([[], []]);
  expect(eventsOf('inspected')[0].choice).toMatchObject({ iwarp: true, address: '10.100.0.1' });
  expect(eventsOf('ready').map(({ readiness }) => [readiness.rdmaCm, readiness.paths[0].fullSizeArrived])).toEqual([
    [true, true],
    [true, true],
  ]);
  expect(gbpsOf(0)).toBeGreaterThan(390);
});

test.each([
  ['beyond-iwarp', /iWARP, which has no transport but RC/, { change: toIwarp }, datagrams],
  ['beyond-iwarp', /iWARP, which has no WRITE/, { change: toIwarp }, writes({ op: RdmaOp.RDMA_OP_WRITE_IMMEDIATE })],
  ['no-common-fabric', /iWARP/, { change: (host) => host.index === 0 && toIwarp(host) }, writes()],
  ['no-rdma-cm', /none on an IPoIB interface/, { layout: 'plain-infiniband' }, { ...writes(), rdmaCm: true }],
  [
    'cm-failed',
    /through RDMA CM from mlx5_0 \(10.100.0.\d\) to gpu0/,
    { faults: [{ kind: 'dead-path', host: 'gpu01', peer: 'gpu02' }] },
    { ...writes(), rdmaCm: true },
  ],
] as const)('%s is told before any traffic: %s', async (code, message, description, experiment) => {
  const { problems, eventsOf } = await run(description, experiment);
  expect([problems[0], eventsOf('start')]).toMatchObject([{ code, message: expect.stringMatching(message) }, []]);
});

test('a config cannot ask for it with UD', () => {
  expect(checkConfig({ ...datagrams, rdmaCm: true })).toMatchObject([
    { severity: 'error', message: expect.stringContaining('only RC') },
  ]);
});
