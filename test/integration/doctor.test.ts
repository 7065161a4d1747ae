import { describe, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { nullVerbsLibrary } from '../support/null-verbs.ts';
import { freePort, lacksSshd, sshLab } from '../support/sshd.ts';

describe('verbslab doctor --local', () => {
  const withoutLibrary = { env: { VERBSLAB_LIBIBVERBS: '/nonexistent/libibverbs.so' } };

  test('chooses an adapter that has no sysfs entry', async () => {
    const env = { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() };
    const { status, stdout, stderr } = await cli(['doctor', '--local', '--json'], { env });
    expect(status, stderr).toBe(0);
    const { format, version, hosts, problems } = JSON.parse(stdout);
    expect({ format, version, problems }).toEqual({ format: 'verbslab-diagnosis', version: 1, problems: [] });
    expect(hosts).toHaveLength(1);
    const choice = { device: 'null0', linkLayer: 'infiniband', address: 'fe80::1', mtuBytes: 4096 };
    expect(hosts[0].followers).toMatchObject([{ choice }]);
    expect(hosts[0].followers[0].choice).not.toHaveProperty('ceilingGbps');
  });

  test('exits 1 without a usable adapter, and says why', async () => {
    const { status, stdout } = await cli(['doctor', '--local'], withoutLibrary);
    expect(stdout).toMatch(/localhost: .*verbs library.*\n.*--device tcp/);
    expect(status).toBe(1);
  });

  test('judges the tcp device when asked to', async () => {
    const { status, stdout } = await cli(['doctor', '--local', '--device', 'tcp'], withoutLibrary);
    expect(stdout).toMatch(/tcp \(not RDMA\) +127.0.0.1/);
    expect(status).toBe(0);
  });
});

describe.skipIf(lacksSshd())('verbslab doctor --hosts', () => {
  test('shows the hosts that answer, and names the one that does not', async () => {
    const lab = sshLab();
    await lab.addHosts(['a', 'b']);
    lab.configure(`Host gone\n HostName 127.0.0.1\n Port ${await freePort()}`);
    const { status, stdout, stderr } = await cli(['doctor', ...lab.target('a,gone,b'), '--device', 'tcp'], {
      env: lab.env,
    });
    expect(stdout, stderr).toMatch(/a, b +tcp \(not RDMA\)/);
    expect(stdout).toMatch(/Problems\n +gone: .*refused/);
    expect(status).toBe(1);
  });
});
