import { describe, expect, test } from 'vitest';
import { burningIn, ONLY_BURN_IN } from '../support/burn-in.ts';
import { scratchFolder } from '../support/cli.ts';
import { lacksNamespaces, namespaceCluster } from '../support/namespaces.ts';

const MBPS = 20;
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

describe.skipIf(lacksNamespaces())('on links that really go down', () => {
  test('an ordinary run outlives a short flap, and names its port', async () => {
    const { hosts, cli } = await namespaceCluster(2, MBPS);
    const running = cli(['bw', '--device', 'tcp', '-b', '-t', '4', '-D', '5', '--json']);
    await expect.poll(hosts[1].sentBytes, { timeout: 60_000 }).toBeGreaterThan(200_000);
    hosts[1].setLink('down');
    await pause(300);
    hosts[1].setLink('up');
    const { status, stdout, stderr } = await running;
    expect(status, stderr).toBe(0);
    const flaps = JSON.parse(stdout).warnings.filter(({ code }) => code === 'link-flapped');
    expect(flaps).toMatchObject([
      { hosts: ['n2'], message: expect.stringMatching(/192.0.2.2.*net.carrier_down_count/) },
    ]);
  });

  test('a burn-in loads three hosts from two sides each, and charges a flap to its port alone', async () => {
    const { hosts, start, target } = await namespaceCluster(3, MBPS);
    const home = scratchFolder();
    const { finished } = start(['accept', ...ONLY_BURN_IN, '--burn-in', '6s', '--json', ...target], home);
    await burningIn(home, () => true);
    const before = hosts[1].sentBytes();
    await expect.poll(hosts[1].sentBytes, { timeout: 60_000 }).toBeGreaterThan(before + 200_000);
    hosts[1].setLink('down');
    await pause(3000);
    hosts[1].setLink('up');
    const { status, stdout, stderr } = await finished;
    const { hosts: verdicts, burnIn } = JSON.parse(stdout);
    expect([status, verdicts.map((host) => host.status)], stderr).toEqual([3, ['pass', 'fail', 'pass']]);
    expect(burnIn.events[0]).toMatchObject({ kind: 'link-down', host: 'n2', device: 'tcp' });
    expect(burnIn.events.filter(({ kind }) => kind === 'qp-failed')).toEqual([]);
    expect(burnIn.ports.map(({ partners }) => partners.length)).toEqual([2, 2, 2]);
  });
});
