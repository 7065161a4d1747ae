import { expect, test } from 'vitest';
import { judgeRail, margins } from '../../../src-main/results/collective/stragglers.ts';
import { peerRanksOf } from '../../../src-shared/rdma/traffic/collectives.ts';

/** A ring all-gather whose steps take 10 ns, and 20 ns on the slow links. */
function ring(ranks: number, slowLinks: string[]) {
  const stepNs = Array.from({ length: ranks }, (_, from) =>
    peerRanksOf('all-gather', from, ranks).map((to) => (slowLinks.includes(`${from}>${to}`) ? 20 : 10)),
  );
  const details = stepNs.map((own) => ({ stepNs: own, sustainedStepNs: own }));
  return judgeRail({ name: 'all-gather', timeNs: 20 * (ranks - 1), ranks: details, margin: margins.adapters })
    .stragglers;
}

test('three ranks tell a slow sender from a slow receiver', () => {
  expect(ring(3, ['1>2', '1>0'])).toEqual([{ rank: 1, sends: true, receives: false, stepNs: 20, costNs: 20 }]);
  expect(ring(3, ['0>1', '2>1'])).toMatchObject([{ rank: 1, sends: false, receives: true }]);
  expect(ring(3, ['0>1', '2>1', '1>2', '1>0'])).toMatchObject([{ rank: 1, sends: true, receives: true }]);
});

test('a slow path names neither end, and counts only in the direction that was measured', () => {
  expect(ring(5, ['2>3'])).toEqual([{ from: 2, to: 3, bothWays: false, stepNs: 20, costNs: 40 }]);
  expect(ring(5, ['3>2'])).toEqual([]);
  expect(ring(5, ['2>3', '3>2'])).toMatchObject([{ from: 2, to: 3, bothWays: true, costNs: 40 }]);
});

test('a rank between two slow receivers is not taken for a slow sender', () => {
  expect(ring(8, ['0>1', '2>1', '2>3', '4>3']).map((one) => 'rank' in one && one.rank)).toEqual([1, 3]);
});

test('two ranks name only the link', () => {
  expect(ring(2, ['0>1'])).toMatchObject([{ from: 0, to: 1 }]);
});
