import { expect, test } from 'vitest';
import { fabricSettingsFor, followersOn } from '../../../src-main/hosts/follower-specs.ts';

const host = { name: 'gpu7', device: 'mlx5_0', gidIndex: 3, mtuBytes: 1024, fabricAddress: '192.0.2.7' };
const adapters = ['mlx5_0', 'mlx5_1'];

test("a flag replaces the host's setting, and leaves its others", () => {
  expect(fabricSettingsFor(host, { gidIndex: 1 })).toEqual({
    device: 'mlx5_0',
    gidIndex: 1,
    mtuBytes: 1024,
    address: '192.0.2.7',
  });
});

test('on tcp a host uses its fabric address, or else the one by which SSH reached it', () => {
  const learned = { adapters: undefined, sshAddress: '10.0.0.7' };
  expect(followersOn(host, { device: 'tcp' }, learned)).toEqual([
    { alias: 'gpu7', host: 'gpu7', settings: { device: 'tcp', address: '192.0.2.7' } },
  ]);
  expect(followersOn({ name: 'gpu7' }, { device: 'tcp' }, learned)[0].settings).toEqual({
    device: 'tcp',
    address: '10.0.0.7',
  });
  expect(followersOn({ name: 'gpu7' }, {}, learned)[0].settings).toEqual({});
});

test('"all" gives each adapter a follower, or deals the adapters over a set number', () => {
  const specs = (followers?: number) =>
    followersOn({ ...host, followers }, { device: 'all' }, { adapters, sshAddress: undefined }).map(
      ({ alias, settings }) => [alias, settings.device, settings.address],
    );
  expect(specs()).toEqual([
    ['gpu7/mlx5_0', 'mlx5_0', undefined],
    ['gpu7/mlx5_1', 'mlx5_1', undefined],
  ]);
  expect(specs(3)).toEqual([
    ['gpu7/0', 'mlx5_0', undefined],
    ['gpu7/1', 'mlx5_1', undefined],
    ['gpu7/2', 'mlx5_0', undefined],
  ]);
});
