import { describe, expect, test } from 'vitest';
import { enrol } from '../../../src-main/studies/fabric/members.ts';
import { activeAdapters, type MadeUpAdapter, madeUpMembers, roce } from '../../support/made-up-host.ts';

/** Gives each host its followers as `--device all` does. */
async function enrolled(hosts: MadeUpAdapter[][], settings = {}) {
  const followers = (await madeUpMembers(hosts)).flatMap(({ alias: host, inventory }) =>
    activeAdapters(inventory).map((device) => ({
      follower: { alias: `${host}/${device}`, host, settings: { ...settings, device } },
      inventory,
    })),
  );
  return enrol(followers);
}

const twoRails = (n: number) => [roce('mlx5_0', `10.0.0.${n}/24`), roce('mlx5_1', `10.0.1.${n}/24`)];

describe('the members of a fabric check', () => {
  test('are put on rails by their cabling, and held to their ports', async () => {
    const crossed = [roce('mlx5_0', '10.0.1.3/24'), roce('mlx5_1', '10.0.0.3/24')];
    const { members, followers } = await enrolled([twoRails(1), twoRails(2), crossed], {
      serviceLevel: 3,
      trafficClass: 106,
    });
    const onRail = (number: number) => members.filter(({ rail }) => rail === number).map(({ alias }) => alias);
    expect(onRail(0)).toEqual(['n1/mlx5_0', 'n2/mlx5_0', 'n3/mlx5_1']);
    expect(onRail(1)).toEqual(['n1/mlx5_1', 'n2/mlx5_1', 'n3/mlx5_0']);
    expect(followers[0].settings).toEqual({
      device: 'mlx5_0',
      ibPort: 1,
      address: '10.0.0.1',
      serviceLevel: 3,
      trafficClass: 106,
    });
    expect(members[0]).toMatchObject({
      facts: { rate: '100 Gb/s', PCIe: '16 GT/s x16' },
      ceilingGbps: expect.any(Number),
    });
  });

  test('leave out a port that has no partner, and say so', async () => {
    const { members, warnings } = await enrolled([twoRails(1), twoRails(2).slice(0, 1)]);
    expect(members.map(({ alias }) => alias)).toEqual(['n1/mlx5_0', 'n2/mlx5_0']);
    expect(warnings).toContainEqual(
      expect.objectContaining({ host: 'n1/mlx5_1', message: expect.stringContaining('no partner') }),
    );
  });
});
