// Whether the command that an acceptance gives for a failure really shows it. For test files that are isolated.
import { expect } from 'vitest';
import type { Fault } from '../model/faults.ts';
import { modelCli } from './model-cli.ts';

export const FEW_COUNTERS = ['port_xmit_data', 'port_rcv_data', 'rx_crc_errors_phy'];
const wordsOf = (command: string) =>
  [...command.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word).slice(1);

/** `checks` are those to make, and `status` is what the command must exit with until the fault is mended. */
export async function expectReproduced(fault: Fault, checks: string[], status: number) {
  const racks = 'group' in fault ? { hosts: 12, hostsPerLeaf: 4 } : { hosts: 4 };
  const { model, cli, json, file } = modelCli({ ...racks, rails: 2, layout: 'routed-roce', counters: FEW_COUNTERS });
  const list = file(
    'my hosts.csv',
    `name,rack\n${model.hosts.map(({ name, group }) => `${name},r${group}\n`).join('')}`,
  );
  const mend = model.inject(fault);
  const all = ['inventory', 'reachability', 'bandwidth', 'latency', 'gpu', 'integrity', 'fabric', 'collective'];
  const { findings } = await json(
    'accept',
    '--hosts',
    list,
    '--skip',
    all.filter((one) => !checks.includes(one)).join(),
    '--time',
    '100ms',
  );
  const failures = findings.filter((one) => one.status === 'fail');
  expect(failures).toMatchObject([{ check: checks[0], subject: 'group' in fault ? { rail: 1 } : { host: 'gpu03' } }]);
  expect(await cli(...wordsOf(failures[0].command))).toMatchObject({ status });
  mend();
  expect(await cli(...wordsOf(failures[0].command))).toMatchObject({ status: 0 });
}
