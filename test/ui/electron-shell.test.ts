import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { loadMain, openWindow, prevented } from '../support/electron.ts';

const PATIENCE = { timeout: 10_000 };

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
  const { page, electron, home } = await openWindow();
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

  const later = await openWindow({ home });
  later.electron.dialog.showSaveDialog.mockResolvedValue({ canceled: true });
  later.electron.dialog.showOpenDialog.mockResolvedValue({ filePaths: [] });
  await later.page.download('app.file', { ...file, fileName: 'next.txt' });
  await later.page.pickFile({ title: 'Open', extensions: [] });
  expect(later.electron.dialog.showSaveDialog.mock.calls[0][1].defaultPath).toBe(join(folder, 'next.txt'));
  expect(later.electron.dialog.showOpenDialog.mock.calls[0][1].defaultPath).toBe(folder);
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
  first.electron.app.emit('second-instance', {}, []);
  expect(second.electron.app.quit).toHaveBeenCalled();
  expect(first.window.focus).toHaveBeenCalled();
  expect(first.electron.app.exit).not.toHaveBeenCalled();
  first.electron.app.emit('second-instance', {}, ['--quit']);
  await first.exited();
  expect(loadMain({ args: ['--quit'] }).electron.app.quit).toHaveBeenCalled();
});

test('unsaved work is asked about on closing and on reloading, and a page that hangs holds nothing up', async () => {
  const { window, electron, exited } = await openWindow();
  const { showMessageBox } = electron.dialog;
  const { executeJavaScript, reload } = window.webContents;
  executeJavaScript.mockResolvedValueOnce(true);
  showMessageBox.mockResolvedValueOnce({ response: 0 });
  prevented(window, 'close');
  await expect.poll(() => showMessageBox.mock.calls[0]?.[1].message).toBe('Quit without saving?');

  // Here, preventing lets the page go.
  showMessageBox.mockResolvedValueOnce({ response: 1 });
  expect(prevented(window.webContents, 'will-prevent-unload')).toBe(false);
  await expect.poll(() => reload).toHaveBeenCalled();
  expect(prevented(window.webContents, 'will-prevent-unload')).toBe(true);
  expect(electron.app.exit).not.toHaveBeenCalled();

  executeJavaScript.mockReturnValueOnce(new Promise(() => {}));
  prevented(window, 'close');
  await exited();
});

test('a right click offers what can be done there', async () => {
  const { window, popUps } = await openWindow();
  const click = (place: object) =>
    window.webContents.emit('context-menu', {}, { isEditable: false, selectionText: '', editFlags: {}, ...place });
  click({});
  click({ selectionText: 'gpu07' });
  click({ isEditable: true, editFlags: { canCut: false, canPaste: true } });
  expect(popUps).toEqual([
    [{ role: 'copy' }],
    expect.arrayContaining([
      { role: 'cut', enabled: false },
      { role: 'paste', enabled: true },
    ]),
  ]);
});

test('a start that fails says why in a dialog', async () => {
  const home = join(scratchFolder(), 'a-file');
  writeFileSync(home, '');
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  const { electron } = loadMain({ home });
  await expect.poll(() => electron.app.exit.mock.calls).toEqual([[1]]);
  logged.mockRestore();
  expect(electron.dialog.showErrorBox).toHaveBeenCalledWith(
    'VerbsLab could not start',
    expect.stringMatching(/ENOTDIR.*a-file/),
  );
});

test('a window without the sandbox says so, until it is told not to', async () => {
  const start = { args: ['--no-sandbox'], env: { APPIMAGE: '/opt/verbslab.AppImage' } };
  const first = loadMain(start);
  first.electron.dialog.showMessageBox.mockResolvedValueOnce({ checkboxChecked: true });
  await expect
    .poll(() => first.electron.dialog.showMessageBox.mock.calls[0]?.[1].detail, PATIENCE)
    .toContain('The deb package has it');
  expect(first.window.options.webPreferences).toMatchObject({ contextIsolation: true, nodeIntegration: false });
  prevented(first.window, 'close');
  await first.exited();
  expect((await openWindow({ ...start, home: first.home })).electron.dialog.showMessageBox).not.toHaveBeenCalled();
});

test("from the Dock it takes the login shell's environment, even for its data folder, or says that it could not", async () => {
  const [user, data] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(user, '.bash_profile'), `echo Welcome; export XDG_DATA_HOME='${data}'`);
  const env = {
    TERM: '',
    SHELL: '/bin/bash',
    HOME: user,
    PATH: `${process.env.PATH}`,
    VERBSLAB_HOME: '',
    XDG_DATA_HOME: user,
  };
  const { electron } = await openWindow({ env });
  expect(electron.app.setPath).toHaveBeenCalledWith('userData', join(data, 'verbslab', 'electron'));
  expect(process.env.ELECTRON_RUN_AS_NODE).toBeUndefined();

  const broken = await openWindow({ env: { TERM: '', SHELL: '/bin/false' } });
  expect(broken.electron.dialog.showMessageBox.mock.calls[0][1].detail).toContain('/bin/false did not give');
});
