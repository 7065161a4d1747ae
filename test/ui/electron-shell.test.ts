import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { loadMain, openWindow, prevented } from '../support/electron.ts';

const refusal = (words: RegExp) => ({
  ok: false,
  problems: [{ kind: 'input', message: expect.stringMatching(words) }],
});

test('the window is isolated and sandboxed, has a CSP, and goes nowhere else', async () => {
  const { window } = await openWindow();
  const { webContents } = window;
  expect(window.options.webPreferences).toMatchObject({
    contextIsolation: true,
    sandbox: true,
    nodeIntegration: false,
  });
  expect(readFileSync(fileURLToPath(webContents.mainFrame.url), 'utf8')).toMatch(
    /<head>[^]*default-src 'none'; script-src 'self';[^]*<script/,
  );
  for (const url of ['https://example.invalid/', 'file:///tmp/other.html']) {
    expect(prevented(webContents, 'will-navigate', { url })).toBe(true);
  }
  expect(prevented(webContents, 'will-navigate', { url: `${webContents.mainFrame.url}#/run` })).toBe(false);
  expect(webContents.setWindowOpenHandler.mock.calls[0][0]()).toEqual({ action: 'deny' });
  const answer = vi.fn();
  webContents.session.setPermissionRequestHandler.mock.calls[0][0](webContents, 'media', answer);
  expect(answer).toHaveBeenCalledWith(false);
});

test('calls cross the bridge, and bad names, arguments and senders come back as problems', async () => {
  const { page, call, invokeFrom, window } = await openWindow();
  await call('app.setTheme', 'dark');
  expect(await page.call('app.setTheme', 'purple')).toMatchObject(refusal(/bad arguments/));
  expect(await page.call('app.constructor', undefined)).toMatchObject(refusal(/no call named/));
  expect(await page.call('app.file', {})).toMatchObject(refusal(/no call named/));
  expect(await page.pickFile({ title: 7 })).toMatchObject(refusal(/title/));
  for (const frame of [null, { ...window.webContents.mainFrame }]) {
    expect(await invokeFrom(frame, 'call', 'app.setTheme', 'light')).toMatchObject(refusal(/Only the VerbsLab window/));
  }
  expect(await call('app.theme', undefined)).toBe('dark');
  window.webContents.mainFrame.url = 'https://example.invalid/';
  expect(await page.call('app.theme', undefined)).toMatchObject(refusal(/Only the VerbsLab window/));
});

test('a menu item reaches the page, until it unsubscribes', async () => {
  const { page, electron } = await openWindow();
  const items = electron.Menu.setApplicationMenu.mock.calls[0][0].flatMap((menu) => menu.submenu ?? []);
  const [staying, leaving] = [vi.fn(), vi.fn()];
  page.onEvent(staying);
  page.onEvent(leaving)();
  items.find(({ label }) => label === 'Results').click();
  await expect
    .poll(() => staying.mock.calls)
    .toEqual([[{ name: 'app.menu', payload: { type: 'go', screen: 'results' } }]]);
  expect(leaving).not.toHaveBeenCalled();
});

test('files are opened and saved through native dialogs', async () => {
  const { page, electron } = await openWindow();
  const folder = scratchFolder();
  const filePath = join(folder, 'out.txt');
  const file = { fileName: '../a/b.txt', content: 'héllo', encoding: 'utf8' };
  writeFileSync(filePath, 'old');
  electron.dialog.showSaveDialog.mockResolvedValueOnce({ canceled: true, filePath: '' });
  expect(await page.download('app.file', file)).toEqual({ ok: true, value: false });
  expect(electron.dialog.showSaveDialog.mock.calls[0][1].defaultPath).toBe('.._a_b.txt');
  electron.dialog.showSaveDialog.mockResolvedValueOnce({ filePath });
  expect(await page.download('app.file', file)).toEqual({ ok: true, value: true });
  expect(readFileSync(filePath, 'utf8')).toBe('héllo');
  electron.dialog.showSaveDialog.mockResolvedValueOnce({ filePath: join(folder, 'gone', 'out.txt') });
  expect(await page.download('app.file', file)).toMatchObject(refusal(/out.txt could not be written/));
  expect(readdirSync(folder)).toEqual(['out.txt']);

  const pick = (...filePaths: string[]) => {
    electron.dialog.showOpenDialog.mockResolvedValueOnce({ filePaths });
    return page.pickFile({ title: 'Open', extensions: ['txt'] });
  };
  expect(await pick(filePath)).toMatchObject({ ok: true, value: { name: 'out.txt' } });
  expect(await pick()).toEqual({ ok: true, value: null });
  expect(await pick(join(folder, 'missing'))).toMatchObject(refusal(/missing could not be read/));
});

test('an idle window closes without a question, and opens again at the same size', async () => {
  const first = await openWindow();
  first.window.bounds = { width: 1111, height: 777 };
  prevented(first.window, 'close');
  await first.exited();
  expect(first.electron.dialog.showMessageBox).not.toHaveBeenCalled();
  expect((await openWindow({ home: first.home })).window.options).toMatchObject({ width: 1111, height: 777 });
});

test('a second instance leaves, and the first comes to the front', async () => {
  const first = await openWindow();
  const second = loadMain({ home: first.home, isFirstInstance: false });
  first.electron.app.emit('second-instance');
  expect(second.electron.app.quit).toHaveBeenCalled();
  expect(first.window.focus).toHaveBeenCalled();
});
