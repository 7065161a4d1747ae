import { expect, test } from 'vitest';
import { changesAmong } from '../../../src-main/results/analysis/changes.ts';
import { compareChecks } from '../../../src-main/results/fabric/compare-checks.ts';
import { answered } from '../../../src-shared/model/runs/answers.ts';
import { acrossAdapters } from '../../../src-shared/presentation/comparison-words.ts';

function rack(hosts: string[], rails: number, firmware: string, mtu: string) {
  const devices = Array.from({ length: rails }, (_, rail) => `mlx5_${rail}`);
  const facts = hosts.flatMap((alias) =>
    devices.flatMap((device) => [
      { what: 'device used', alias: `${alias}/${device}`, value: device },
      { what: `${device} firmware`, alias, value: device === 'mlx5_7' ? '28.39' : firmware },
      { what: `${device} port 1 MTU`, alias, value: mtu },
    ]),
  );
  return { hosts, facts };
}

test('what changed alike on many rails is said once', () => {
  const before = rack(['a', 'b'], 8, '28.39', '4096');
  expect(acrossAdapters(changesAmong(before, rack(['a', 'c'], 8, '28.41', '1024')))).toEqual([
    { what: 'hosts that the other lacks', a: 'b', b: 'c' },
    { what: 'mlx5_[0-6] firmware', a: '28.39', b: '28.41' },
    { what: 'mlx5_[0-7] port 1 MTU', a: '4096', b: '1024' },
  ]);
  expect(changesAmong(before, rack(['a', 'b'], 4, '28.39', '4096'))).toEqual([
    { what: 'device used', a: 'mlx5_[0-7]', b: 'mlx5_[0-3]' },
  ]);
});

test('a fabric check with one bad path is not equivalent, though no mean moves', () => {
  const members = Array.from({ length: 32 }, (_, id) => ({ alias: `n${id}`, host: `n${id}`, device: 'mlx5_0' }));
  const ends = members.flatMap((_, from) => members.flatMap((__, to) => (from === to ? [] : { from, to })));
  const check = (firstGbps: number, status: string) =>
    ({
      members,
      paths: ends.map((end, index) => ({ ...end, state: 'ok', gbps: index === 0 ? firstGbps : 390 })),
      state: 'finished',
      problems: [],
      timeNs: 1e9,
      verdict: { status, headline: status, suspects: [], notes: [] },
    }) as never;
  const healthy = check(390, 'healthy');
  expect(answered(compareChecks(healthy, healthy)).answer).toBe('equivalent');
  const { answer, groups } = answered(compareChecks(healthy, check(40, 'suspects')));
  expect(groups.flatMap(({ differences }) => differences.map((row) => row.answer))).toEqual(['equivalent']);
  expect(answer).toBe('not-comparable');
});
