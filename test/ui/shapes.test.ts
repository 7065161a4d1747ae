import { describe, expect, test } from 'vitest';
import { openApp, screenshots } from '../support/browser.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { config, openExperiment, poll } from './experiment-page.ts';
import { tableRows } from './run-page.ts';

describe.skipIf(lacks('chromium'))('shapes in the app', () => {
  test('the form keeps names, units and an absent group_size, and chooses a shape', async () => {
    const { page, field, enter, write, text } = await openExperiment();
    const named = config
      .replace(/group_size.*\n/, '')
      .replace('initiator: 0 target: 1', 'initiator: "gpu07" target: "gpu03"')
      .replace('4096', '4K');
    await write(named);
    await poll(() => field('flow 1: Target').inputValue()).toBe('gpu03');
    await enter('flow 1: Target', 'gpu12/mlx5_1');
    await poll(text).toBe(named.replace('gpu03', 'gpu12/mlx5_1'));
    await screenshots(page, 'experiment-names');
    await field('Kind of traffic').selectOption('shaped_traffic');
    await field('Shape').selectOption({ label: 'Ring' });
    await poll(text).toMatch(/SHAPE_RING[^]*mean: 4K/);
    await poll(() => page.getByRole('img', { name: /Who sends to whom/ }).textContent()).toContain('3 to 0');
    expect([await field('Pattern').innerText(), await page.locator('.overview-patterns strong').innerText()]).toEqual([
      'Pattern 0: Over hosts',
      '0 · Over hosts',
    ]);
    await screenshots(page, 'experiment-shape');
  });

  test('a shaped run has a row for each adapter', async () => {
    const env = { VERBSLAB_HOME: scratchFolder() };
    const flags = ['--local', '--shape', 'ring', '--followers', '3', '--time', '200ms', '--json'];
    const { id, adapters } = JSON.parse((await cli(['run', 'examples/bandwidth.textpb', ...flags], { env })).stdout);
    const { page } = await openApp(`results/${id}?tab=adapters`, { env });
    const rows = await tableRows(page, 'Hosts and adapters');
    expect(rows.map(([host]) => host)).toEqual(adapters.map(({ alias }) => alias));
    expect(rows).toHaveLength(3);
    await screenshots(page, 'run-adapters');
  });
});
