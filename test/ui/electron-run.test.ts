// An experiment through the built main and preload bundles.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { openWindow, prevented } from '../support/electron.ts';
import { agentPids, recordsIn } from './run-page.ts';

const PATIENCE = { timeout: 30_000 };

async function startQuickStart(timeNs: number) {
  const shell = await openWindow();
  const updates = [];
  shell.page.onEvent(({ name, payload }) => name === 'runs.progress' && updates.push(payload));
  const [{ name, text }] = (await shell.call('experiments.library', undefined)).examples;
  const request = { name, text, target: { kind: 'local' }, tags: [], timeNs };
  expect(shell.isKeptAwake()).toBe(false);
  return { ...shell, updates, request, id: await shell.call('runs.start', request) };
}

test('a run sends each second once, keeps the computer awake, and is exported through the dialog', async () => {
  const { page, call, electron, isKeptAwake, updates, request, id } = await startQuickStart(2e9);
  expect(isKeptAwake()).toBe(true);
  expect(await page.call('runs.start', request)).toMatchObject({
    ok: false,
    problems: [{ message: expect.stringContaining('under way') }],
  });
  await expect.poll(() => updates.at(-1)?.run.outcome, PATIENCE).toBe('passed');
  await expect.poll(isKeptAwake).toBe(false);

  const sent = updates.flatMap(({ points }) => points);
  expect(sent.map(({ second }) => second)).toEqual([0, 1]);
  expect((await call('runs.live', undefined)).series.points).toEqual(sent);
  expect((await call('runs.series', { id })).points).toEqual(sent);

  const filePath = join(scratchFolder(), 'summary.csv');
  electron.dialog.showSaveDialog.mockResolvedValueOnce({ canceled: false, filePath });
  expect(await page.download('runs.export', { id, format: 'csv' })).toEqual({ ok: true, value: true });
  expect(readFileSync(filePath, 'utf8')).toContain('local-1');
});

test('closing the window during a run asks, and quitting stops the run and saves it', async () => {
  const { window, electron, call, updates, home, exited } = await startQuickStart(120e9);
  await expect.poll(() => updates.some(({ points }) => points.length > 0), PATIENCE).toBe(true);

  electron.dialog.showMessageBox.mockResolvedValueOnce({ response: 0 });
  expect(prevented(window, 'close')).toBe(true);
  await expect
    .poll(() => electron.dialog.showMessageBox.mock.calls[0]?.[1].detail)
    .toContain('"Quick start" is running.');
  const seen = updates.length;
  await expect.poll(() => updates.length, PATIENCE).toBeGreaterThan(seen);
  expect((await call('runs.live', undefined)).run.outcome).toBe('running');
  expect(agentPids(process.pid)).toHaveLength(2);

  electron.dialog.showMessageBox.mockResolvedValueOnce({ response: 1 });
  prevented(window, 'close');
  await exited();
  const [record] = recordsIn(home);
  expect(record.outcome).toBe('interrupted');
  expect(record.cluster.gbps).toBeGreaterThan(0);
  expect(agentPids(process.pid)).toEqual([]);
});

test('a shutdown waits for a run to be saved, and asks nothing', async () => {
  const { window, electron, updates, home, exited } = await startQuickStart(120e9);
  await expect.poll(() => updates.some(({ points }) => points.length > 0), PATIENCE).toBe(true);
  // Each system sends only one of these.
  expect([prevented(electron.powerMonitor, 'shutdown'), prevented(window, 'query-session-end')]).toEqual([true, true]);
  await exited();
  expect(electron.dialog.showMessageBox).not.toHaveBeenCalled();
  expect(recordsIn(home)).toMatchObject([{ outcome: 'interrupted', cluster: { gbps: expect.any(Number) } }]);
});
