import { expect, test } from 'vitest';
import { Tester, type TesterSetting } from '../../../src-main/studies/fabric/tester.ts';

/** Four members. Each measurement gives a sender the next of its counts, of 1,000-byte operations in a millisecond. */
function testerWith(counts: Record<string, number[]>, lateStartsNs: Record<string, number[]> = {}) {
  const runs: string[] = [];
  function answer({ members }) {
    runs.push(members.map(({ alias }) => alias).join(''));
    const parts = members.flatMap(({ alias }, followerId) => {
      const lateStartNs = lateStartsNs[alias]?.shift() ?? 0;
      const bytes = 1000 * (counts[alias]?.shift() ?? 0);
      return alias in counts ? { followerId, bytes, windowStartNs: 0.25e6, windowNs: 1e6, lateStartNs } : [];
    });
    return { problems: [], warnings: [], parts };
  }
  const followers = ['a', 'b', 'c', 'd'].map((alias) => ({ alias }));
  const setting = { followers, timeNs: 1e6, load: 'usual', signal: new AbortController().signal };
  const paths = [0, 2].map((from) => ({ from, to: from + 1 }));
  const measure = async () => {
    const study = new Tester(setting as unknown as TesterSetting).measure(paths, 'bandwidth');
    let next = await study.next();
    while (!next.done) next = await study.next(answer(next.value.given));
    return Object.fromEntries(next.value.map(({ from, reading }) => [followers[from].alias, reading?.gbps]));
  };
  return { runs, measure };
}

test('a path whose sender missed the window is measured again, without the others', async () => {
  const { runs, measure } = testerWith({ a: [0, 250], c: [500] });
  expect(await measure()).toEqual({ a: 2, c: 4 });
  expect(runs).toEqual(['abcd', 'ab']);
});

test('a path that never completes anything in time is given as 0, after three more tries', async () => {
  const { runs, measure } = testerWith({ a: [], c: [500] });
  expect(await measure()).toEqual({ a: 0, c: 4 });
  expect(runs).toEqual(['abcd', 'ab', 'ab', 'ab']);
});

test('the part of the window that a sender slept through is not held against its path', async () => {
  const { runs, measure } = testerWith({ a: [300], c: [500] }, { a: [0.65e6], c: [0.2e6] });
  expect(await measure()).toEqual({ a: 4, c: 4 });
  expect(runs).toEqual(['abcd']);
});

test('a path whose sender always sleeps through most of the window has no figure', async () => {
  const { runs, measure } = testerWith({ a: [9, 9, 0, 0], c: [500] }, { a: [1e6, 1e6, 2e6, 2e6] });
  expect(await measure()).toEqual({ a: null, c: 4 });
  expect(runs).toHaveLength(4);
});
