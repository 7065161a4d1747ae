import { expect, test } from 'vitest';
import { fabricSettingsFor, seatsOn } from '../../../src-main/hosts/seating.ts';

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
  expect(seatsOn(host, { device: 'tcp' }, learned)).toEqual([
    { alias: 'gpu7', host: 'gpu7', settings: { device: 'tcp', address: '192.0.2.7' } },
  ]);
  expect(seatsOn({ name: 'gpu7' }, { device: 'tcp' }, learned)[0].settings).toEqual({
    device: 'tcp',
    address: '10.0.0.7',
  });
  expect(seatsOn({ name: 'gpu7' }, {}, learned)[0].settings).toEqual({});
});

test('"all" gives each adapter a follower, or deals the adapters over a set number', () => {
  const seats = (followers?: number) =>
    seatsOn({ ...host, followers }, { device: 'all' }, { adapters, sshAddress: undefined }).map(
      ({ alias, settings }) => [alias, settings.device, settings.address],
    );
  expect(seats()).toEqual([
    ['gpu7/mlx5_0', 'mlx5_0', undefined],
    ['gpu7/mlx5_1', 'mlx5_1', undefined],
  ]);
  expect(seats(3)).toEqual([
    ['gpu7/0', 'mlx5_0', undefined],
    ['gpu7/1', 'mlx5_1', undefined],
    ['gpu7/2', 'mlx5_0', undefined],
  ]);
});
