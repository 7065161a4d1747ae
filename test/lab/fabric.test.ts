import { describe, expect, test } from 'vitest';
import type { FabricCheck } from '../../src-shared/model/fabric/check.ts';
import { cli } from '../support/cli.ts';
import { labHosts, lacksLab } from './lab.ts';

describe.skipIf(lacksLab())('a fabric check on Soft-RoCE', () => {
  test('measures both directions between two hosts, with their counters', async () => {
    const { sshConfig } = await labHosts();
    const target = ['--hosts', 'lab1,lab2', '--ssh-config', sshConfig, '--traffic-class', '106'];
    const { stdout, stderr } = await cli(['fabric', ...target, '--json']);
    const { state, problems, members, paths }: FabricCheck = JSON.parse(stdout);
    expect([state, problems], stderr).toEqual(['finished', []]);
    const member = { device: 'rxe0', trafficClass: 106, ceilingGbps: null, errorCounters: expect.any(Array) };
    expect(members).toMatchObject([member, member]);
    expect(paths.map((path) => [path.state, Boolean(path.gbps), Boolean(path.latencyNs)])).toEqual([
      ['ok', true, true],
      ['ok', true, true],
    ]);
  });
});
