import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { FabricCheck } from '../../src-shared/model/fabric/check.ts';
import { scratchFolder } from '../support/cli.ts';
import { lacksNamespaces, namespaceCluster } from '../support/namespaces.ts';

const LINK_MBPS = 200;

async function checkOn(cluster: Awaited<ReturnType<typeof namespaceCluster>>, ...flags: string[]) {
  const out = join(scratchFolder(), 'check');
  const ended = await cluster.cli(['fabric', '--time', '200ms', '--out', out, ...flags]);
  const check: FabricCheck = JSON.parse(readFileSync(join(out, 'fabric.json'), 'utf8'));
  const suspects = check.verdict?.suspects.map(({ symptom, follows, members }) =>
    [symptom, follows, ...members.map((id) => check.members[id].alias)].join(' '),
  );
  return { ...ended, check, suspects: suspects?.sort() };
}

describe.skipIf(lacksNamespaces())('a fabric check on shaped links', { timeout: 180_000 }, () => {
  test('names a slow sender, a slow receiver and a blocked pair among eight hosts, and nobody else', async () => {
    const cluster = await namespaceCluster(8, LINK_MBPS);
    const [, n2, n3, , n5, , n7] = cluster.hosts;
    n3.limitSending(0.6 * LINK_MBPS);
    n5.limitReceiving(0.6 * LINK_MBPS);
    n2.loseTrafficTo(n7);
    const { status, stdout, stderr, check, suspects } = await checkOn(cluster);
    expect(suspects, stdout + stderr).toEqual(['dead pair n2 n7', 'slow receiving n5', 'slow sending n3']);
    expect(status).toBe(3);
    expect(stdout).toContain('n3 is slow at sending.');
    expect(stdout).toContain('Nothing gets through between n2 and n7.');
    const measured = check.paths.filter(({ gbps, latencyNs }) => gbps && latencyNs);
    expect(measured).toHaveLength(8 * 7 - 2);
    // The shaper's burst can add a little.
    for (const { gbps } of measured) expect(gbps).toBeLessThan((1.25 * LINK_MBPS) / 1000);
  });

  test('tells a port with too small an MTU from a dead one, and measures the rest', async () => {
    const cluster = await namespaceCluster(4, LINK_MBPS);
    cluster.hosts[3].limitPortMtu(1500);
    const { status, stdout, stderr, check, suspects } = await checkOn(cluster, '--quick');
    expect(suspects, stdout + stderr).toEqual(['mtu host n4']);
    expect(status).toBe(3);
    expect(check.paths.filter(({ gbps }) => gbps)).toHaveLength(3 * 2);
  });

  test('names a host at 70% in 2:1 racks, and then a starved rack whose every path is sound alone', async () => {
    const cluster = await namespaceCluster(9, LINK_MBPS, { size: 3, uplinkMbps: 1.5 * LINK_MBPS });
    const n5 = cluster.hosts[4];
    const shape = (mbps: number) => [n5.limitSending(mbps), n5.limitReceiving(mbps)];
    shape(0.7 * LINK_MBPS);
    const slow = await checkOn(cluster, '--quick', '--time', '400ms', '--oversubscription', '2:1');
    expect([slow.status, slow.suspects], slow.stdout + slow.stderr).toEqual([3, ['slow host n5']]);
    expect(slow.check.load?.rails[0].bisectionShare).toBeLessThan(0.65);

    shape(LINK_MBPS);
    for (const rack of ['rack1', 'rack3']) cluster.limitUplink(rack, 3.3 * LINK_MBPS);
    cluster.limitUplink('rack2', 1.1 * LINK_MBPS);
    const starved = await checkOn(cluster, '--quick', '--time', '400ms');
    expect([starved.status, starved.suspects], starved.stdout + starved.stderr).toEqual([3, ['slow group n4 n5 n6']]);
    expect(starved.stdout).toContain('The uplinks of rack2 carry only');
  });
});

describe.skipIf(lacksNamespaces())('a ring all-reduce on shaped links', { timeout: 180_000 }, () => {
  const MBPS = 100;
  /** Each frame of 9,014 bytes has 66 of headers. */
  const payloadGbps = (MBPS / 1000) * (8948 / 9014);

  test('fills a sound ring and names nobody, and halves with one halved host, which it names', async () => {
    const cluster = await namespaceCluster(4, MBPS);
    const allReduce = async () => {
      const { status, stdout, stderr } = await cluster.cli('collective all-reduce -s 4M -n 3 --json'.split(' '));
      expect(status, stderr).toBe(0);
      const { sizes, findings, standing } = JSON.parse(stdout);
      const named = findings.filter(({ code }) => code.includes('straggl'));
      return { share: sizes[0].busGbps / payloadGbps, named, standing: standing.text };
    };
    const sound = await allReduce();
    expect(sound).toMatchObject({ named: [{ code: 'no-straggler' }], standing: 'Passed' });
    expect(sound.share).toBeGreaterThan(0.8);
    expect(sound.share).toBeLessThan(1.1);

    const [, , n3] = cluster.hosts;
    n3.limitSending(MBPS / 2);
    n3.limitReceiving(MBPS / 2);
    const halved = await allReduce();
    expect(halved).toMatchObject({
      named: [{ code: 'straggler', subject: { host: 'n3' } }],
      standing: 'Straggler found',
    });
    expect(halved.share).toBeGreaterThan(0.4);
    expect(halved.share).toBeLessThan(0.55);
  });
});
