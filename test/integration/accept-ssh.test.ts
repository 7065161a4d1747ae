// The built program on made-up hosts, over real SSH. test/long has the checks that go by speed.
import { expect, test } from 'vitest';
import { modelOverSsh } from '../model/over-ssh.ts';

test('a dead host stops nobody, and a port with a small MTU fails with its serial number', async () => {
  const faults = [
    { kind: 'host-down', host: 'gpu01' },
    { kind: 'path-mtu', host: 'gpu03', device: 0, bytes: 1024 },
  ] as const;
  const model = await modelOverSsh({ hosts: 4, rails: 1, gbps: 1, readableVpd: true, faults: [...faults] });
  const { status, stdout } = await model.cli(
    'accept',
    '--skip',
    'bandwidth,latency,integrity,fabric,collective',
    '--json',
  );
  const { hosts, findings } = JSON.parse(stdout);
  expect([status, ...hosts.map((host) => host.status)]).toEqual([3, 'untested', 'pass', 'fail', 'pass']);
  const { guid } = model.hardware.adapter('gpu03', 0);
  expect(findings.filter((one) => one.status === 'fail')).toMatchObject([
    { code: 'path-mtu', identity: { guid: guid.replace(/(.{4})(?=.)/g, '$1:'), serialNumber: `SN${guid.slice(-8)}` } },
  ]);
});
