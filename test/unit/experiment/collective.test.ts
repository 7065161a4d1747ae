import { expect, test } from 'vitest';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { onRailsByDefault } from '../../../src-main/session/default-rails.ts';

const read = (own: string, inPattern = '', inTraffic = '') =>
  readConfig(`group_size: 5 traffic_patterns {
    collective_traffic { ${own} } ${inPattern}
    traffic_characteristics { experiment_time { seconds: 1 } ${inTraffic} }
  }`);

test.each([
  [['', '', ''], 'has no size'],
  [['size_bytes: 8', 'closed_loop_max_outstanding: 0'], 'Its chunks in flight are outstanding_per_qp'],
  [['size_bytes: 8', 'threads: 2'], 'A collective has no threads'],
  [['size_bytes: 8', 'connection_type: CONNECTION_TYPE_UD'], 'needs CONNECTION_TYPE_RC'],
  [['size_bytes: 8', '', 'op_ratio { op_code: RDMA_OP_READ }'], 'A collective has no op_ratio'],
  [['size_bytes: 8', '', 'timeout: 40'], 'timeout is 40'],
])('%j is refused', ([own, inPattern, inTraffic], words) => {
  expect(read(own, inPattern, inTraffic).diagnostics).toMatchObject([
    { severity: 'error', message: expect.stringContaining(words) },
  ]);
});

test('each rail is a ring of its own, whose steps share the whole size among its own ranks', () => {
  const positions = [0, 1, 0, 1, 0].map((rail, id) => ({ host: `h${id >> 1}`, rail }));
  const plan = planExperiment(read('size_bytes: 8589934592').config, undefined, positions);
  const [ofThree, ofTwo] = [0, 1].map((id) => plan.forFollower(id).patterns[0]);
  expect(ofThree.collective).toMatchObject({ steps: 4, peerIds: [2, 4] });
  expect(ofTwo.collective).toMatchObject({ steps: 2, peerIds: [3], chunks: 2 ** 32 / 2 ** 17 });
  const stepBytes = ofThree.collective.chunks * ofThree.operations[0].sizeBytes;
  expect((3 * stepBytes) / 2 ** 33).toSatisfy((share: number) => share >= 1 && share < 1.0001);
});

test('every rail is the default only where nothing names a device', () => {
  const on = (hosts, fabric = {}) => onRailsByDefault({ description: '', fabric, remote: hosts && { hosts, ssh: {} } });
  expect(on([{ name: 'a' }]).fabric).toEqual({ device: 'rails' });
  expect(on([{ name: 'a' }], { device: 'tcp' }).fabric).toEqual({ device: 'tcp' });
  expect(on(null).fabric).toEqual({});
  const mixed = on([{ name: 'a', device: 'mlx5_3' }, { name: 'b' }]);
  expect([mixed.fabric, mixed.remote.hosts.map(({ device }) => device)]).toEqual([{}, ['mlx5_3', 'rails']]);
});
