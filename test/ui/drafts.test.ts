import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HAS_UNSAVED_WORK } from '../../src-shared/api/platform.ts';
import { screenshots } from '../support/browser.ts';
import { lacks } from '../support/tools.ts';
import { openExperiment, partsOf, config as plain, poll } from './experiment-page.ts';
import { outcomeShown } from './run-page.ts';

const config = plain.replace(
  '{ flows { initiator: 0 target: 1 } }',
  `{
    flows { initiator: 0 target: 1 }  # there
    flows { initiator: 1 target: 0 }  # and back
  }`,
);

describe.skipIf(lacks('chromium'))('a draft', () => {
  test('loses nothing to a choice, a double click, another screen or a reload', { timeout: 180_000 }, async () => {
    const { page, field, enter, write, text, button } = await openExperiment();
    const go = (name: string) => page.getByRole('navigation').getByRole('link', { name, exact: true }).click();
    await write(config);
    await poll(() => field('flow 2: Target').inputValue()).toBe('0');

    await field('Pace').selectOption('Open loop');
    await poll(text).toContain('open_loop');
    for (const kind of ['Incast', 'A collective']) await field('Kind of traffic').selectOption(kind);
    await poll(text).toContain('collective_traffic');
    await field('Threads').waitFor({ state: 'detached' });
    expect(await field('Batch size').count()).toBe(0);
    await page.getByText('No problems').waitFor();
    await screenshots(page, 'experiment-collective');
    await field('Kind of traffic').selectOption('explicit_traffic');
    await field('Pace').selectOption('Closed loop');
    await poll(text).toBe(config);

    // With another edit in between, only the displaced fields come back.
    await field('Kind of traffic').selectOption('Ping-pong');
    await enter('Measured time', '200 ms');
    await field('Kind of traffic').selectOption('explicit_traffic');
    const shorter = config.replace('seconds: 1', 'nanos: 200000000');
    await poll(text).toBe(shorter);

    await field('operation 1: Operation').selectOption({ label: 'FETCH_ADD' });
    await poll(text).toContain('mean: 8 ');
    await button('Duplicate this pattern').click();
    await poll(() => field('Pattern').inputValue()).toBe('1');
    await button('Remove this pattern').dblclick();
    await poll(() => field('Pattern').inputValue()).toBe('0');
    await go('Home');
    await go('Experiment');
    await page.reload();
    await poll(() => field('Pattern').locator('option').count()).toBe(1);
    await field('Followers').press('ControlOrMeta+z');
    await poll(() => field('Pattern').locator('option').count()).toBe(2);
    await button('Undo').dblclick();
    await poll(text).toBe(shorter);

    await field('Name').fill('Mine');
    await button('Save').click();
    await page.getByText('Saved', { exact: true }).waitFor();
    await field('Buffer before and after').fill('a while');
    await field('Message size').fill('64 KB');
    await page.getByText('Edited', { exact: true }).waitFor();
    await page.reload();
    await poll(text).toContain('65536');
    expect(await field('Buffer before and after').inputValue()).toBe('a while');
    await page.getByRole('tab', { name: 'Group' }).click();
    await button('Save').click();
    await page.getByText('"a while" cannot be used for Buffer before and after.').waitFor();
    await screenshots(page, 'experiment-refused');
    await button('Drop it').click();
    await page.getByText('Saved', { exact: true }).waitFor();

    await button('Run').click();
    await button('Edit').click();
    await enter('Message size', '2 KB');
    await button('Save').click();
    await page.getByText('Saved', { exact: true }).waitFor();
    await go('Run');
    await field('Measured time').fill('100 ms');
    await button('Run on this computer').click();
    await outcomeShown(page, 'Passed');
    await page.goto(page.url().replace(/#.*/, '#/results/last?tab=config'));
    await poll(() => page.locator('pre.log').textContent()).toBe(
      config.replace('4096', '2048').replace('seconds: 1', 'nanos: 100000000'),
    );
    await screenshots(page, 'run-config');
  });

  test('goes to Run and back as the same experiment, with its own set-up', { timeout: 180_000 }, async () => {
    const { page, server, field, enter, write, text, button } = await openExperiment();
    const go = (name: string) => page.getByRole('navigation').getByRole('link', { name, exact: true }).click();
    const offer = (shelf: string, name: string, tab = page) =>
      tab.getByRole('group', { name: shelf }).getByRole('radio', { name });
    const saveAs = async (name: string) => {
      await field('Name').fill(name);
      await button('Save').click();
      await page.getByText('Saved', { exact: true }).waitFor();
    };
    const shown = async (shelf: string, name: string) => [
      await offer(shelf, name).isChecked(),
      await field('Tags').inputValue(),
    ];

    // A draft keeps its tags over a new name, and over its first save.
    await write(config);
    await go('Run');
    await offer('In the editor', 'Quick start').check();
    await field('Tags').fill('first');
    await button('Edit').click();
    await field('Name').fill('Baseline');
    await go('Run');
    expect(await shown('In the editor', 'Baseline')).toEqual([true, 'first']);
    await button('Edit').click();
    await saveAs('Baseline');
    await saveAs('Trial');

    // Edit tells two experiments with one text apart, and the editor's Run keeps the set-up.
    await go('Run');
    await offer('Saved', 'Baseline').check();
    for (const size of ['8K', '16K']) {
      await button('Edit').click();
      expect(await field('Name').inputValue()).toBe('Baseline');
      await enter('Message size', size);
      await button('Run').click();
      expect(await shown('Chosen', 'Baseline')).toEqual([true, 'first']);
    }

    await button('Edit').click();
    await field('Message size').fill('64 kilo');
    await go('Run');
    await page.getByText('"64 kilo" cannot be used for Message size').waitFor();

    // Discarded changes are no longer on offer.
    await go('Experiment');
    await button('Library').click();
    await page.getByRole('region', { name: 'Saved' }).getByText('Baseline').click();
    await button('Discard').click();
    await poll(text).toBe(config);
    await go('Run');
    expect(await shown('Saved', 'Baseline')).toEqual([true, 'first']);
    expect(await offer('Chosen', 'Baseline').count()).toBe(0);

    // Under another name it is another experiment.
    await button('Edit').click();
    await button('Run').click();
    await button('Edit').click();
    await write(plain);
    await saveAs('Unrelated');
    await go('Run');
    expect(await shown('Saved', 'Unrelated')).toEqual([true, '']);
    expect(await page.getByRole('radio', { name: 'Unrelated' }).count()).toBe(1);

    // What another tab saves or deletes shows on both screens.
    const tab = await page.context().newPage();
    await tab.goto(page.url().replace(/#.*/, '#/experiment'));
    const other = partsOf(tab, server.home);
    await other.enter('Measured time', '7 s');
    await other.button('Save').click();
    await page.locator('.stat', { hasText: 'Duration' }).getByText(/^7/).waitFor();
    await go('Experiment');
    await page.getByText('Not saved', { exact: true }).waitFor();
    await other.button('Library').click();
    await other.button('Delete Unrelated').click();
    await other.button('Delete').click();
    await page.getByText('Edited', { exact: true }).waitFor();
    await go('Run');
    await page.getByText('The experiment that you chose is gone.').waitFor();
  });

  test('is its own in each tab, and neither overwrites the other', async () => {
    const first = await openExperiment();
    await first.write(config);
    await first.field('Name').fill('Ours');
    await first.button('Save').click();
    await first.page.getByText('Saved', { exact: true }).waitFor();
    const page = await first.page.context().newPage();
    await page.goto(first.page.url());
    const second = partsOf(page, first.server.home);
    await page.getByText('Saved', { exact: true }).waitFor();

    await first.enter('Operations in flight', '11');
    const kept = () => readFileSync(join(first.server.home, 'draft.json'), 'utf8');
    await poll(kept).toContain(': 11');
    // As the desktop shell asks before it closes.
    expect([await first.page.evaluate(HAS_UNSAVED_WORK), await page.evaluate(HAS_UNSAVED_WORK)]).toEqual([true, false]);
    await second.enter('Operations in flight', '22');
    await poll(kept).toContain(': 22');
    expect(kept()).toContain(': 11');
    const asked = first.page.waitForEvent('dialog').then((dialog) => dialog.accept().then(() => dialog.type()));
    await first.page.reload();
    expect(await asked).toBe('beforeunload');
    expect(await first.field('Operations in flight').inputValue()).toBe('11');
    await first.page.getByText('Unsaved changes to "Ours" were made in another tab.').waitFor();
    await screenshots(first.page, 'experiment-two-tabs');
    const takeOver = async (depth) => {
      await first.button('Open here').click();
      await poll(() => first.field('Operations in flight').inputValue()).toBe(depth);
      await poll(first.text).toContain(`: ${depth}`);
    };
    await takeOver('22');
    // An edit takes the place of the other tab's draft, which that tab writes again as soon as it is looked at.
    await first.enter('Operations in flight', '33');
    await poll(kept).not.toContain(': 22');
    await page.evaluate(() => dispatchEvent(new Event('focus')));
    await poll(first.text).toContain(': 22');
    expect(kept()).toContain(': 33');
    await takeOver('11');

    await first.button('Save').click();
    await first.page.getByText('Saved', { exact: true }).waitFor();
    await second.button('Save').click();
    await page.getByText('has been saved from another tab since you opened it').waitFor();
  });
});
