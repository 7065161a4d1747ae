import { describe, expect, test } from 'vitest';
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
});
