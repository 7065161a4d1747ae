import { expect, test } from 'vitest';
import { narrowedTo, statusOnceJudged } from '../../../src-main/app/hosts/host-statuses.ts';
import { diagnose } from '../../../src-main/hosts/diagnosis/diagnose.ts';
import { digestOf } from '../../../src-main/hosts/diagnosis/digest.ts';
import { madeUpMembers, roce } from '../../support/made-up-host.ts';

async function diagnosisOf(hosts, settingsOf = (_index) => ({})) {
  const members = await madeUpMembers(hosts);
  return diagnose(
    members.map(({ alias, inventory }, index) => ({
      host: alias,
      inventory,
      followers: [{ alias, settings: settingsOf(index) }],
    })),
  );
}

test('each host has its own of the problems that many share, although their names are cut short', async () => {
  const hosts = Array.from({ length: 12 }, (_, index) => ({ adapters: [roce('mlx5_0', `10.0.0.${index + 1}/24`)] }));
  const diagnosis = await diagnosisOf(hosts, (index) => (index < 6 ? { device: 'mlx5_9' } : { ibPort: 2 }));
  expect(diagnosis.problems.map(({ host }) => host)).toEqual([
    expect.stringMatching(/and 3 more$/),
    expect.stringMatching(/and 3 more$/),
  ]);
  const last = diagnosis.hosts.at(-1).host;
  expect(narrowedTo(diagnosis, last).problems.map(({ code }) => code)).toEqual(['no-such-port']);
  expect(statusOnceJudged(diagnosis, last)).toMatchObject({ state: 'bad', detail: 'there is no port 2.' });
});

test('a fault that a problem has told is not repeated, for the list or for one host', async () => {
  const diagnosis = await diagnosisOf([{ adapters: [] }, { adapters: [] }]);
  expect(diagnosis.hosts[0].findings.map(({ code }) => code)).toEqual(['no-adapter']);
  for (const shown of [diagnosis, narrowedTo(diagnosis, diagnosis.hosts[1].host)]) {
    expect(digestOf(shown)).toMatchObject({ problems: [{ code: 'no-usable-rdma' }], warnings: [] });
  }
});
