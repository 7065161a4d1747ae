import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { openPage, screenshots } from '../support/browser.ts';
import { cli, projectRoot, scratchFolder } from '../support/cli.ts';
import {
  detail,
  flows,
  lost,
  planOf,
  queuePair,
  recordEvents,
  result,
  tally,
  useScratchHome,
  window,
} from '../support/made-up-run.ts';
import { lacks } from '../support/tools.ts';

useScratchHome();

/** Opens the report as a colleague would: from a file. Any attempt to load something breaks its policy, and so the test. */
async function openReport(folder: string) {
  const file = join(scratchFolder(), 'report.html');
  expect(await cli(['export', folder, '--format', 'html', '--output', file])).toMatchObject({ status: 0 });
  return openPage(pathToFileURL(file).href);
}

describe.skipIf(lacks('chromium'))('the HTML report in a browser', () => {
  it("shows a real run's figures and charts, and says that tcp is not RDMA", async () => {
    const folder = join(scratchFolder(), 'run');
    const config = join(projectRoot, 'examples', 'uniform-random.textpb');
    expect(await cli(['run', config, '--local', '--time', '1s', '--out', folder])).toMatchObject({ status: 0 });
    const [, throughput] = /Throughput +(\S+ \w+\/s)/.exec((await cli(['show', folder])).stdout) ?? [];
    const page = await openReport(folder);
    expect(await page.locator('.stats .value').first().textContent()).toBe(throughput);
    expect(await page.locator('.badge').allTextContents()).toEqual(['Passed', 'tcp: not RDMA']);
    expect(await page.locator('figcaption h2', { hasNotText: /^Probe / }).allTextContents()).toEqual([
      'Throughput over time',
      'Latency over time',
      'Latency by percentile',
      'Throughput by sender and receiver',
    ]);
    expect(await page.locator('.heat path').count()).toBe(4 * 3);
    expect(await page.locator('pre').textContent()).toContain('uniform_random_traffic');
    await screenshots(page, 'html-report');
  });

  it("keeps users' and hosts' text as text", async () => {
    const text = `</title></pre></svg>"'><b id=x onclick=alert(1)>&amp;<script>alert(1)</script><!--`;
    const plan = planOf(3, flows([0, 1], [0, 2]));
    plan.config.description = text;
    const events = [
      { type: 'warning', warning: { kind: 'device', message: text, remedy: text, host: text } },
      detail(0, window(0, 1, [tally(20, [100])])),
      result(0, {
        perQueuePairResults: plan
          .forFollower(0)
          .patterns[0].queuePairs.map(({ queuePairId }) => queuePair(queuePairId, 10, 1)),
      }),
    ];
    const { folder } = await recordEvents(plan, events, {
      name: text,
      tags: [`${text}\u202e\u001b`],
      ending: { ...lost(1), problems: [{ kind: 'lost', message: text }] },
      followers: { choice: { device: text }, aliasOf: (id) => `${text}${id}` },
    });
    const page = await openReport(folder);
    expect(await page.locator('b, script, [onclick]').count()).toBe(0);
    expect(await page.title()).toBe(`${text} · VerbsLab`);
    expect(await page.locator('.heat title').first().textContent()).toContain(`${text}0 → ${text}1`);
    expect(await page.locator('.notice.bad p').textContent()).toBe(text);
    expect(await page.locator('main').textContent()).toContain(`${text}\ufffd\ufffd`);
    expect(await page.locator('footer').isVisible()).toBe(true);
  });
});
