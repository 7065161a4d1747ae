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
      const window = { windowStartNs: 0.25e6, windowNs: 1e6, lateStartNs };
      return alias in counts ? { followerId, patternId: followerId / 2, bytes, ...window } : [];
    });
    return { problems: [], warnings: [], parts };
  }
  const followers = ['a', 'b', 'c', 'd'].map((alias) => ({ alias }));
  const setting = { followers, timeNs: 1e6, load: 'usual', signal: new AbortController().signal, onRound() {} };
  const flows = [0, 2].map((from) => ({ from, to: from + 1, queuePairs: 8, label: 1 }));
  async function drive(study) {
    let next = await study.next();
    while (!next.done) {
      const { ask, given } = next.value;
      next = await study.next(ask === 'measure' ? answer(given) : await drive(given.study));
    }
    return next.value;
  }
  const measure = async () => {
    const tester = new Tester(setting as unknown as TesterSetting);
    const [a, c] = await drive(tester.measure({ activity: '', metric: 'bandwidth', flows }));
    return { a: a.figure, c: c.figure };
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
