import { _electron } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { findRuntime } from '../../src-main/shells/electron/launch.ts';
import { projectRoot, scratchFolder } from '../support/cli.ts';

test('real Electron shows the page, which reaches main and has no Node', async ({ skip }) => {
  const runtime = findRuntime();
  if ('whyNot' in runtime) {
    const reason = `real Electron needs its runtime (npx install-electron) and a display (xvfb-run will do). ${runtime.whyNot}.`;
    if (process.env.VERBSLAB_REQUIRE_ELECTRON) throw new Error(reason);
    console.warn(`Skipped: ${reason}`);
    return skip(reason);
  }
  const { ELECTRON_RUN_AS_NODE: _asNode, ...env } = process.env;
  const electron = await _electron.launch({
    executablePath: runtime.program,
    args: [projectRoot],
    env: { ...env, VERBSLAB_HOME: scratchFolder() },
  });
  onTestFinished(() => electron.close());
  const page = await electron.firstWindow();
  await page.getByRole('link', { name: 'Experiment', exact: true }).click();
  await page.getByRole('img', { name: /sends to/ }).waitFor();
  expect(await page.evaluate(() => [typeof window.verbslab, typeof window.require])).toEqual(['object', 'undefined']);
});
