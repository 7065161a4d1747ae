import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';
import { labHosts, lacksLab, sharedFolder } from './lab.ts';

describe.skipIf(lacksLab())('probes on Soft-RoCE', () => {
  test('dropped packets show in the probes and in the summary, on the hosts that counted them', async () => {
    const { hosts, sshConfig } = await labHosts();
    // One packet in 32, and only of the traffic's size, so that the test of the path gets through.
    await hosts[1].guest.output(`nft 'add table inet faults
      add chain inet faults arriving { type filter hook input priority 0; }
      add rule inet faults arriving iifname fabric udp dport 4791 meta length 2000-2500 ip id & 31 == 10 drop'`);
    const folder = sharedFolder();
    const file = join(folder, 'probes.textpb');
    writeFileSync(
      file,
      'probes { name: "driver" metric: "ethtool.rx_queue_0_packets" hosts: "lab2" trigger { phase: COLLECT } }',
    );
    const experiment = { patterns: [pattern({ ...oneFlow, sizeBytes: 2048, seconds: 1.5 })] };
    const target = ['--hosts', 'lab1,lab2', '--ssh-config', sshConfig, '--probes', file];
    const { status, stdout, stderr } = await cli([...runArguments(folder, experiment), ...target]);
    expect(status, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/lab1 +retransmits +hw\.completer_retry_err \+\d/);
    expect(stdout).toMatch(/lab2 +sequence errors +hw\.out_of_seq_request \+\d/);

    const { record, folder: run } = savedRun(folder);
    const { probes } = JSON.parse((await cli(['export', run, '--format', 'json', '--table', 'probes'])).stdout);
    const valuesOf = (name: string) => probes.find((probe) => probe.name === name).values;
    const hostsWith = (name: string) => valuesOf(name).flatMap(({ host, value }) => (value > 0 ? host : []));
    expect(hostsWith('sequence')).toContain('lab2');
    expect(hostsWith('retransmits')).toContain('lab1');
    expect(valuesOf('rnr')).toEqual([]);
    expect(valuesOf('driver')[0].value).toBeGreaterThanOrEqual(record.cluster.operations);
  });
});
