import { describe, expect, test } from 'vitest';
import { diagnose } from '../../../src-main/hosts/diagnosis/diagnose.ts';
import { findingsFor } from '../../../src-main/hosts/diagnosis/findings.ts';
import { preflightWarnings } from '../../../src-main/hosts/diagnosis/preflight.ts';
import { formatDiagnosis } from '../../../src-main/shells/cli/views/doctor-view.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { infiniband, madeUpInventory, madeUpMembers, roce } from '../../support/made-up-host.ts';

const lowLimit = { 'proc/self/limits': 'Max locked memory  8388608  8388608  bytes' };
const powersave = {
  'sys/devices/system/cpu/cpufreq/boost': '1',
  'sys/devices/system/cpu/cpu0/cpufreq/scaling_governor': 'performance',
  'sys/devices/system/cpu/cpu3/cpufreq/scaling_governor': 'powersave',
};
const pfc = (third) => ({ 'usr/sbin/dcb': `#!/bin/sh\necho prio-pfc 2:off 3:${third}` });

async function preflight(hosts, settings?) {
  const members = await madeUpMembers(hosts, settings);
  const { choices } = chooseFabric(members);
  return preflightWarnings(members.map((member, index) => ({ ...member, choice: choices[index] }))).map(
    describeProblem,
  );
}

function diagnoseMembers(members) {
  return diagnose(
    members.map(({ alias, inventory, settings }) => ({ host: alias, inventory, followers: [{ alias, settings }] })),
  );
}

const shown = (diagnosis) => formatDiagnosis(diagnosis, (_, text) => text, 120);

describe("a host's findings", () => {
  const host = (more = {}, rest = {}) => ({ adapters: [roce('mlx5_0', '10.0.0.1/24', more)], ...rest });

  test('are none for a healthy host', async () => {
    const files = { ...pfc('on'), ...lowLimit, 'proc/self/status': 'CapEff:\t0000000000004000' };
    expect(findingsFor(await madeUpInventory('n1', host({}, { files })))).toEqual([]);
  });

  test.each([
    ['no-adapter', /no RDMA adapter/, { files: lowLimit }],
    ['adapter-unusable', /mlx5_0 .*no provider/, host({ unlisted: true })],
    ['port-not-ready', /no link/, host({ port: { state: 'down' } })],
    ['link-local-only', /only link-local/, host({ addresses: [] })],
    [
      'small-mtu',
      /1024 of a possible 4096.*eth0 has an MTU of 1500/,
      host({ port: { activeMtuBytes: 1024 } }, { files: { 'sys/class/net/eth0/mtu': '1500' } }),
    ],
    ['pcie-degraded', /16 GT\/s x8 of a possible 16 GT\/s x16/, host({ pcie: [16, 8] })],
    ['pcie-limits-link', /could carry 98 Gb\/s.*held to 60.2 Gb\/s by PCIe at 8 GT\/s x8/, host({ pcie: [8, 8] })],
    ['pcie-limits-link', /bridge 0000:01:00.0/, host({ uplink: [8, 4] })],
    ['far-cores', /NUMA node 1/, host({}, { cores: [0, 1] })],
    ['no-congestion-control', /PFC off/, host({}, { files: pfc('off') })],
    ['locked-memory', /8 MiB/, host({}, { files: lowLimit })],
    ['cpu-governor', /is powersave/, host({}, { files: powersave })],
  ])('include %s: %s', async (code, message, madeUp) => {
    const findings = findingsFor(await madeUpInventory('n1', madeUp));
    expect(findings).toMatchObject([
      { code, message: expect.stringMatching(message), remedy: expect.stringMatching(/\.$/) },
    ]);
  });
});

describe('before a run', () => {
  test('faults of other adapters, and all faults on tcp, are left unsaid', async () => {
    const adapters = [infiniband('a'), infiniband('b', { pcie: [8, 4] }), infiniband('c', { port: { state: 'down' } })];
    expect(await preflight([adapters], { device: 'a' })).toEqual([]);
    expect(await preflight([adapters], { device: 'b' })).toEqual([expect.stringMatching(/^n1: b port 1 .*PCIe/)]);
    expect(await preflight([{ adapters, files: { ...lowLimit, ...powersave } }], { device: 'tcp' })).toEqual([]);
  });

  test('a shared fault is told once, and so are unlike rates and PFC', async () => {
    const host = (n, gbps, third) => ({
      adapters: [roce('a', `10.0.0.${n}/24`, { gbps })],
      files: { ...lowLimit, ...pfc(third) },
    });
    expect(await preflight([host(1, 100, 'on'), host(2, 50, 'on'), host(3, 100, 'off')])).toEqual([
      expect.stringMatching(/^n1, n2, n3: .*8 MiB/),
      expect.stringContaining('rate: 100 Gb/s on n1, n3; 50 Gb/s on n2'),
      expect.stringContaining('PFC: priority 3 on n1, n2; off on n3'),
      expect.stringMatching(/^n1, n2: service level 0 .* lossy/),
    ]);
  });
});

describe('the diagnosis of a group', () => {
  test('names the odd one out of 64 hosts, on one screenful', async () => {
    const adapters = (more = {}) => [roce('mlx5_0', '10.0.0.1/24', more), roce('mlx5_1', '10.0.1.1/24')];
    const [usual, odd] = await madeUpMembers([
      adapters(),
      adapters({ pcie: [16, 4], adapter: { firmware: '28.36.1010' } }),
    ]);
    const members = Array.from({ length: 64 }, (_, index) => ({
      ...JSON.parse(JSON.stringify(index === 6 ? odd : usual).replace(/(10\.0\.\d)\.1"/g, `$1.${index + 1}"`)),
      alias: `gpu${index + 1}`,
    }));
    const diagnosis = diagnoseMembers(members);
    expect(diagnosis.differences).toMatchObject(
      ['mlx5_0 firmware', 'mlx5_0 PCIe'].map((property) => ({
        property,
        groups: [{ odd: false }, { hosts: ['gpu7'], odd: true }],
      })),
    );
    const text = shown(diagnosis);
    expect(text).toContain('mlx5_0 firmware: 28.39.1002 on 63 hosts; 28.36.1010 on gpu7');
    expect(text).toMatch(/all but gpu7 +mlx5_0 port 1 +3 +10.0.0.1 and 62 more +4096 +98 Gb\/s/);
    expect(text).toMatch(/gpu7: mlx5_0 port 1 could carry/);
    expect(text.split('\n').length).toBeLessThan(50);
  });

  test('calls neither of two hosts odd', async () => {
    const members = await madeUpMembers([[infiniband('a')], { adapters: [infiniband('a')], files: lowLimit }]);
    expect(diagnoseMembers(members).differences).toMatchObject([
      { property: 'locked memory', groups: [{ odd: false }, { odd: false }] },
    ]);
  });

  test("tells a problem once, and keeps a host's text from steering the terminal", async () => {
    const files = { 'etc/os-release': 'PRETTY_NAME="\x1b[2JLinux"' };
    const text = shown(
      diagnoseMembers(
        await madeUpMembers([{ adapters: [infiniband('a', { port: { state: 'init' } })], files }, [infiniband('a')]]),
      ),
    );
    expect(text.match(/no subnet manager/g)).toHaveLength(1);
    expect(text).toContain('1 problem would stop a run');
    expect(text).not.toContain('\x1b');
  });
});
