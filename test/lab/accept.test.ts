import { describe, expect, test } from 'vitest';
import type { Acceptance } from '../../src-shared/model/acceptance/record.ts';
import { burningIn } from '../support/burn-in.ts';
import { scratchFolder, startCli } from '../support/cli.ts';
import { expectNoAgents, labHosts, lacksLab } from './lab.ts';

/** These judge speed, which in a guest follows whatever else this machine does. */
const skipped = process.env.LAB_ALL_CHECKS ? [] : ['--skip', 'bandwidth,latency,fabric,collective'];

const FLAP_UNDER_LOAD = `packets=/sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts
  enough=$(($(cat $packets) + 500))
  until [ "$(cat $packets)" -gt $enough ]; do sleep 0.1; done
  ip link set fabric down; sleep 1; ip link set fabric up`;

describe.skipIf(lacksLab())('an acceptance of two Soft-RoCE hosts', () => {
  test('fails only the port whose link flaps in the burn-in, which then rejoins', async () => {
    const { hosts, sshConfig } = await labHosts();
    const home = scratchFolder();
    const flags = ['--hosts', 'lab[1-2]', '--ssh-config', sshConfig, '--time', '200ms', '--burn-in', '8s', ...skipped];
    const { finished, output } = startCli(['accept', ...flags, '--json'], { env: { VERBSLAB_HOME: home } });
    const begun = await Promise.race([burningIn(home, () => true), finished]);
    expect(begun, output.stdout + output.stderr).toHaveProperty('askedNs');
    await hosts[1].guest.output(FLAP_UNDER_LOAD);
    const { status, stdout, stderr } = await finished;
    const { hosts: verdicts, findings, burnIn }: Acceptance = JSON.parse(stdout);
    const faults = findings.filter((finding) => finding.status === 'fail' || finding.status === 'untested');
    expect(faults, stderr).toMatchObject([{ code: 'burn-in-flaps', subject: { host: 'lab2', device: 'rxe0' } }]);
    expect([status, verdicts.map((host) => host.status)]).toEqual([3, ['pass', 'fail']]);
    expect(burnIn?.events[0]).toMatchObject({ kind: 'link-down', host: 'lab2', device: 'rxe0' });
    expect(burnIn?.ports).toMatchObject([{ flaps: 0 }, { flaps: 1 }]);
    for (const { loadedNs } of burnIn?.ports ?? []) expect(loadedNs).toBeGreaterThanOrEqual(8e9);
    await expectNoAgents();
  });
});
