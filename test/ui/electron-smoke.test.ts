// Real Electron: the checkout's, or the packaged app that VERBSLAB_PACKAGED_APP names.
import { readFileSync } from 'node:fs';
import { _electron, type ElectronApplication } from 'playwright-core';
import { expect, onTestFinished, type TestContext, test } from 'vitest';
import { findRuntime } from '../../src-main/shells/electron/launch.ts';
import { projectRoot, scratchFolder } from '../support/cli.ts';
import { sshLab } from '../support/sshd.ts';
import { button, storeList } from './hosts-page.ts';
import { outcomeShown, recordsIn } from './run-page.ts';

const { VERBSLAB_PACKAGED_APP: packaged, VERBSLAB_REQUIRE_ELECTRON, VERBSLAB_EXPECT_NO_SANDBOX } = process.env;
const onLinux = test.runIf(process.platform === 'linux');

function programOrSkip({ skip }: TestContext) {
  const runtime = packaged ? { program: packaged } : findRuntime();
  if ('program' in runtime) return runtime.program;
  const reason = `real Electron needs its runtime (npx install-electron) and a display (xvfb-run will do). ${runtime.whyNot}.`;
  if (VERBSLAB_REQUIRE_ELECTRON) throw new Error(reason);
  console.warn(`Skipped: ${reason}`);
  return skip(reason);
}

async function launch(executablePath: string, own: Record<string, string>) {
  const { ELECTRON_RUN_AS_NODE: _asNode, ...env } = process.env;
  const args = packaged ? [] : [projectRoot];
  // Playwright would turn the sandbox off.
  const electron = await _electron.launch({ executablePath, args, env: { ...env, ...own }, chromiumSandbox: true });
  onTestFinished(() => electron.close());
  return { electron, page: await electron.firstWindow() };
}

/** As the system sees the page's process. Linux's sandbox gives it a PID namespace of its own. */
async function isSandboxed(electron: ElectronApplication) {
  const { pid, sandboxed } = await electron.evaluate(({ app }) =>
    app.getAppMetrics().find(({ type }) => type === 'Tab'),
  );
  if (process.platform !== 'linux') return sandboxed;
  const depthOf = (id: number | 'self') =>
    /^NSpid:(.*)$/m.exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1].split('\t').length;
  return depthOf(pid) > depthOf('self');
}

async function runQuickStart(program: string, env: { VERBSLAB_HOME: string }, list?: string) {
  const { page } = await launch(program, env);
  await page.getByRole('link', { name: 'Run', exact: true }).click();
  await page.getByRole('radio', { name: /^Quick start/ }).check();
  if (list) await page.getByLabel('Hosts', { exact: true }).selectOption(list);
  await page.getByLabel('Measured time', { exact: true }).fill('1 s');
  await button(page, list ? 'Deploy and run' : 'Run on this computer').click();
  await outcomeShown(page, 'Passed');
  const [record] = recordsIn(env.VERBSLAB_HOME);
  expect(record.cluster.gbps).toBeGreaterThan(0);
  return record.hosts.map(({ name }) => name);
}

test('it shows the page, which is sandboxed, reaches main and has no Node', async (context) => {
  const { electron, page } = await launch(programOrSkip(context), { VERBSLAB_HOME: scratchFolder() });
  await page.getByRole('link', { name: 'Experiment', exact: true }).click();
  await page.getByRole('img', { name: /sends to/ }).waitFor();
  expect(await page.evaluate(() => [typeof window.verbslab, typeof window.require])).toEqual(['object', 'undefined']);
  expect(await isSandboxed(electron)).toBe(!VERBSLAB_EXPECT_NO_SANDBOX);
});

onLinux('it runs an experiment on this computer', async (context) => {
  expect(await runQuickStart(programOrSkip(context), { VERBSLAB_HOME: scratchFolder() })).toEqual(['localhost']);
});

onLinux('it runs an experiment over SSH', async (context) => {
  const program = programOrSkip(context);
  const [lab, names] = [sshLab(), ['gpu01', 'gpu02']];
  await lab.addHosts(names);
  storeList(
    lab.env.VERBSLAB_HOME,
    'lab',
    names.map((name) => ({ name, sshConfig: lab.sshConfig, device: 'tcp' })),
  );
  expect(await runQuickStart(program, lab.env, 'lab')).toEqual(names);
});
