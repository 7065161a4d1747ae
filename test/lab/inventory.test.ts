import { describe, expect, onTestFinished, test } from 'vitest';
import { cliPath } from '../support/cli.ts';
import { guestCli, labGuest, lacksLab, quote } from './lab.ts';

/** Adds the adapter rxe9 on an interface `spare`, for this test only. */
async function addSpareAdapter(setUp: string) {
  const guest = await labGuest();
  onTestFinished(async () => {
    await guest.run('rdma link delete rxe9; ip link delete spare');
  });
  await guest.output(`ip link add spare type dummy; ${setUp}; rdma link add rxe9 type rxe netdev spare`);
  return guest;
}

describe.skipIf(lacksLab())('doctor on Soft-RoCE', () => {
  test('prefers the IPv4 GID, and names a port that is down and a low locked-memory limit', async () => {
    const guest = await addSpareAdapter('ip link set spare down');
    await guest.output('chmod 666 /dev/infiniband/*');
    const { status, stdout, stderr } = await guest.run(`ulimit -l 64; node ${quote(cliPath)} doctor --local`, {
      unprivileged: true,
    });
    expect(status, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/rxe0 port 1 +fabric +active +Ethernet +4096 +9000/);
    expect(stdout).toMatch(/rxe0 port 1 +0 +RoCE v2 +fabric +fe80::/);
    expect(stdout).toMatch(/rxe0 port 1 +1 +RoCE v2 +fabric +192.0.2.1\/24/);
    expect(stdout).toMatch(/A run would use\n.*\n +localhost +rxe0 port 1 +1 +192.0.2.1 +4096\n/);
    expect(stdout).toMatch(/rxe9 port 1 is down, because spare is switched off.\n.*ip link set spare up/);
    expect(stdout).toContain('locked-memory limit is 64 KiB');
  });

  test('takes a routable IPv6 GID, at the MTU that the interface allows', async () => {
    await addSpareAdapter('ip link set spare up; ip address add fd00:1::5/56 dev spare nodad');
    const { status, stdout } = await guestCli(['doctor', '--local', '--device', 'rxe9', '--json'], {
      unprivileged: false,
    });
    expect(status, stdout).toBe(0);
    const [{ inventory, followers, findings }] = JSON.parse(stdout).hosts;
    expect(followers).toMatchObject([{ choice: { device: 'rxe9', address: 'fd00:1::5', mtuBytes: 1024 } }]);
    const gid = inventory.adapters[1].ports[0].gids.find(({ index }) => index === followers[0].choice.gidIndex);
    expect(gid).toMatchObject({ type: 'roce-v2', interfaceName: 'spare', prefixLength: 56 });
    expect(findings).toMatchObject([{ code: 'small-mtu', device: 'rxe9' }]);
    expect(inventory.lockedMemoryLimitLifted).toBe(true);
  });

  test('exits 1 for an adapter that the user may not open', async () => {
    const guest = await addSpareAdapter('ip link set spare up');
    await guest.output('chmod 600 "/dev/infiniband/$(grep -l rxe9 /sys/class/infiniband_verbs/*/ibdev | cut -d/ -f5)"');
    const { status, stdout } = await guestCli(['doctor', '--local', '--device', 'rxe9']);
    expect(stdout).toContain('rxe9 cannot be used, because this user may not open its file in /dev/infiniband');
    expect(status).toBe(1);
  });
});
