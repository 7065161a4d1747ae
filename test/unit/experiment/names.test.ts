// Hosts in place of ids, sizes with units, and configs that leave their size to the hosts.
import { expect, test } from 'vitest';
import { editConfig } from '../../../src-main/experiment/edit-config.ts';
import { completed, experimentText } from '../../../src-main/experiment/experiment.ts';
import { sizedFor } from '../../../src-main/experiment/group.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { examples } from './configs.ts';

const text = (traffic: string, { top = '', size = '64K' } = {}) => `${top}
traffic_patterns {
  ${traffic}
  outstanding_per_qp: 8
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_WRITE }
    size_distribution_params_in_bytes { mean: ${size} }
    experiment_time { seconds: 1 }
  }
}`;
const NAMED =
  'explicit_traffic { flows { initiator: "b" target: "10.0.0.1" } flows { initiator: "c/mlx5_1" target: "b" } }';
const flowsIn = ({ trafficPatterns }) =>
  trafficPatterns[0].explicitTraffic.flows.map(({ initiator, target }) => [initiator, target]);

test('names take the first ids, and the stored config reads the same', () => {
  const { config, diagnostics } = readConfig(text(NAMED));
  expect([diagnostics, config.followerNames, flowsIn(config)]).toEqual([
    [],
    ['b', '10.0.0.1', 'c/mlx5_1'],
    [
      [0, 1],
      [2, 0],
    ],
  ]);
  expect(readConfig(experimentText(completed(config))).config).toEqual(completed(config));
});

test('names go by follower_alias_to_id where there is one', () => {
  const top = 'follower_alias_to_id { key: "a" value: 1 } follower_alias_to_id { key: "b" value: 0 }';
  const { config } = readConfig(text('explicit_traffic { flows { initiator: "a" target: 0 } }', { top }));
  expect([config.followerNames, flowsIn(config)]).toEqual([[], [[1, 0]]]);
});

test.each([
  ['bandwidth_traffic { initiator: "a" target: 1 }', '', /a number would be unclear/],
  ['bandwidth_traffic { initiator: "a" target: "a" }', '', /would send to itself/],
  ['bandwidth_traffic { target: "c" }', 'follower_alias_to_id { key: "a" }', /has no 'c'/],
  ['shaped_traffic { shape: SHAPE_RING ping_pong: true }', '', /pairs or bisection/],
  ['shaped_traffic { ping_pong: true qps_per_flow: 2 }', '', /one queue pair/],
  ['shaped_traffic {} override_queue_depth: 9', '', /Keep one/],
])('refuses %s', (traffic, top, message) => {
  expect(readConfig(text(traffic, { top })).diagnostics).toMatchObject([{ message: expect.stringMatching(message) }]);
});

test.each([
  ['64K', 65_536],
  ['1.5MiB', 1_572_864],
  ['"2k"', 2048],
  ['64 KB', 65_536],
  ['0.3K', undefined],
  ['2G', undefined],
])('a size of %s', (size, bytes) => {
  const { config } = readConfig(text('shaped_traffic {}', { size }));
  expect(config?.trafficPatterns[0].trafficCharacteristics.sizeDistributionParamsInBytes.mean).toBe(bytes);
});

test('edits keep names and units, and write a named follower by its name', () => {
  const flow = ['traffic_patterns', 0, 'explicit_traffic', 'flows'];
  const edited = editConfig(text(NAMED), [
    { path: [...flow, 1, 'target'], value: 'd' },
    { path: [...flow, 2], value: { initiator: 1, target: 2 } },
    {
      path: ['traffic_patterns', 0, 'traffic_characteristics', 'size_distribution_params_in_bytes', 'mean'],
      value: 65_536,
    },
  ]);
  expect(edited).toContain('mean: 64K');
  expect(edited.match(/"[^"]*"/g).join(' ')).toBe('"b" "10.0.0.1" "c/mlx5_1" "d" "10.0.0.1" "c/mlx5_1"');
});

test.each(examples)('$name fits any number of followers', ({ text: source }) => {
  const { config } = readConfig(source);
  expect([2, 3, 7, 64].map((count) => sizedFor(config, count).groupSize)).toEqual([2, 3, 7, 64]);
});

test('too few followers for the ids in a config are refused', () => {
  const { config } = readConfig(text('bandwidth_traffic { target: 4 }'));
  expect(() => sizedFor(config, 3)).toThrow('needs 5 followers or more, and has 3');
});
