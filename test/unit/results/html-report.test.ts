import { describe, expect, it } from 'vitest';
import { heatMap } from '../../../src-main/reports/html/heat-map.ts';
import { lineChart } from '../../../src-main/reports/html/line-chart.ts';
import { html } from '../../../src-main/reports/html/markup.ts';
import { exportRun } from '../../../src-main/reports/run/export-run.ts';
import { flowMapOf } from '../../../src-shared/presentation/flow-map.ts';
import { linearScale, logScale } from '../../../src-shared/presentation/scales.ts';
import { openRun } from '../../support/made-up-results.ts';
import {
  all,
  detail,
  flows,
  interval,
  intervals,
  lost,
  planOf,
  queuePair,
  recordEvents,
  result,
  tally,
  useScratchHome,
  window,
} from '../../support/made-up-run.ts';

useScratchHome();

async function reportOf(...recording: Parameters<typeof recordEvents>) {
  const { folder } = await recordEvents(...recording);
  return (await all(exportRun(await openRun(folder), 'html'))).join('');
}

const wordsOf = (page: string) => page.replace(/<style>.*<\/style>/s, '').replace(/(<[^>]*>\s*)+/g, '|');

describe('the HTML report', () => {
  it('gives the mean and the worst second, and calls an adapter nothing but RDMA', async () => {
    const plan = planOf(2, { ...flows([0, 1]), trafficCharacteristics: { experimentTime: '3s', bufferTime: '0s' } });
    const seconds = [4000, 1000, 4000].map((operations, second) =>
      interval(second, operations, { latenciesNs: [100] }),
    );
    const page = await reportOf(plan, [intervals(0, ...seconds), detail(0, window(0, 3, [tally(9000, [100])]))]);
    expect(wordsOf(page)).toContain('|Throughput|3 Gb/s|mean over 3 s|Worst second|1 Gb/s|33.3% of the mean|');
    expect(wordsOf(page)).toContain('|Latency p99|100 ns|round trip|');
    expect(page).not.toMatch(/not RDMA|NaN|undefined|Infinity/i);
  });

  it('gives the cause and no figure where nothing was measured', async () => {
    const words = wordsOf(await reportOf(planOf(2, flows([0, 1])), [], { ending: lost(0) }));
    expect(words).toMatch(/\|Failed\|.*\|Cause\|[^|]*was killed by SIGKILL\./s);
    expect(words).not.toContain('b/s');
  });

  it('stays small for 1,000 followers, and still shows the one slow flow', async () => {
    const ids = Array.from({ length: 1000 }, (_, id) => id);
    const plan = planOf(1000, {
      ...flows(...ids.map((id) => [id, (id + 1) % 1000])),
      trafficCharacteristics: { experimentTime: '1s', bufferTime: '0s' },
    });
    const events = ids.flatMap((id) => {
      const operations = id === 617 ? 50 : 1000;
      const [end] = plan.forFollower(id).patterns[0].queuePairs.filter(({ isInitiator }) => isInitiator);
      const perQueuePairResults = [queuePair(end.queuePairId, operations, 1)];
      return [detail(id, window(0, 1, [tally(operations, [100])])), result(id, { perQueuePairResults })];
    });
    const page = await reportOf(plan, events);
    expect(page).toContain('<title>n617 → n618: 50 Mb/s</title>');
    expect(wordsOf(page)).toContain('|payload|n617|n618|50 Mb/s|');
    expect(page.length).toBeLessThan(500_000);
  });

  it('draws no more cells for a larger mesh', () => {
    const cells = Array.from({ length: 250_000 }, (_, index) => [index % 500, Math.floor(index / 500), 90]);
    cells[123_456][2] = 7;
    const { source } = html`${heatMap(flowMapOf(cells, String, 48), { title: '', withTips: true })}`;
    expect(source.split('<title>').length).toBeLessThan(48 * 48 + 2);
    expect(source).toContain('456 → 246: 7 Gb/s');
    expect(source).toContain('the slowest of up to 121 pairs');
  });

  it('puts a point where the axes say, and breaks a line at a second that was not reported', () => {
    const axis = { title: '', format: String };
    const points = [
      [0, 0],
      [1, 5],
      [2, null],
      [4, 10],
    ] as const;
    const { source } =
      html`${lineChart({ title: '', x: { ...axis, kind: 'whole' }, y: axis, lines: [{ name: 'a', points }] })}`;
    expect(source).toContain('d="M78 206L188.5 108M520 10"');
  });

  it('has axes that hold every value', () => {
    for (const [least, most] of [
      [0, 0],
      [1, 1],
      [1000, 1000],
      [0.003, 0.07],
      [990, 1010],
      [700, 3e9],
    ]) {
      for (const scale of [linearScale(most), logScale(least, most)]) {
        expect(scale.shareOf(least)).toBeGreaterThanOrEqual(0);
        expect(scale.shareOf(most)).toBeLessThanOrEqual(1);
        expect(scale.ticks.length).toBeGreaterThan(1);
      }
    }
  });
});
