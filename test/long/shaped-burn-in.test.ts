import { expect, test } from 'vitest';
import type { Acceptance } from '../../src-shared/model/acceptance/record.ts';
import { burningIn, ONLY_BURN_IN } from '../support/burn-in.ts';
import { scratchFolder } from '../support/cli.ts';
import { lacksNamespaces, namespaceCluster } from '../support/namespaces.ts';

const MBPS = 50;
const pause = (seconds: number) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

test.skipIf(lacksNamespaces())(
  'a burn-in over SSH outlives a long flap, a killed agent, a sag and its own leader',
  { timeout: 300_000 },
  async () => {
    const { hosts, start, target } = await namespaceCluster(7, MBPS);
    const [n1, , n3, , n5, n6] = hosts;
    const home = scratchFolder();
    const first = start(['accept', ...ONLY_BURN_IN, '--burn-in', '110s', ...target], home);
    await burningIn(home, ({ ports }) => ports.every(({ startGbps }) => startGbps));

    const counts: number[] = [];
    const counting = setInterval(() => counts.push(n6.sentBytes()), 500);
    n1.setLink('down');
    await pause(8);
    n1.setLink('up');
    for (const pid of n3.agents()) process.kill(pid, 'SIGKILL');
    await burningIn(home, ({ events }) => events.filter(({ kind }) => kind === 'rejoined').length === 2);
    clearInterval(counting);
    expect(Math.min(...counts.slice(1).map((count, index) => count - counts[index]))).toBeGreaterThan(100_000);

    first.child.kill('SIGKILL');
    await first.finished;
    await expect.poll(() => hosts.flatMap((host) => host.agents()), { timeout: 20_000 }).toEqual([]);
    const before = await burningIn(home);
    n5.limitSending(0.3 * MBPS);
    const { status, stdout, stderr } = await start(['resume', 'last', '--json'], home).finished;
    const { hosts: verdicts, findings, burnIn }: Acceptance = JSON.parse(stdout);
    expect(burnIn?.events[0]).toMatchObject({ kind: 'link-down', host: 'n1' });
    const said = findings
      .filter((one) => one.check === 'burn-in')
      .map(({ subject, code }) => `${subject.host} ${code}`);
    expect(said.sort(), stderr).toEqual(['n1 burn-in-flaps', 'n3 burn-in-host-lost', 'n5 burn-in-sag']);
    expect([status, verdicts.map((host) => host.status).join()]).toEqual([3, 'fail,pass,untested,pass,fail,pass,pass']);
    expect(burnIn?.events.slice(0, before.events.length)).toEqual(before.events);
    expect(burnIn?.startedAt).toBe(before.startedAt);
  },
);
