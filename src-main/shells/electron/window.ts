import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrowserWindow, dialog, app as electron } from 'electron';
import { shippedPath } from '../../storage/paths.ts';
import type { WindowMemory } from './window-memory.ts';

export const pagePath = shippedPath('dist', 'renderer', 'index.html');

const isSandboxed = (): boolean => !electron.commandLine.hasSwitch('no-sandbox');

export function isOurPage(url: string): boolean {
  try {
    return relative(fileURLToPath(url), pagePath) === '';
  } catch {
    return false;
  }
}

/** A hidden window that can show our page and nothing else. */
export function createWindow(memory: WindowMemory): BrowserWindow {
  const { width, height, maximized } = memory.values;
  const window = new BrowserWindow({
    title: 'VerbsLab',
    width,
    height,
    minWidth: 960,
    minHeight: 600,
    show: false,
    webPreferences: {
      preload: shippedPath('dist', 'preload', 'preload.cjs'),
      contextIsolation: true,
      // Asking for it where Chromium has none can crash the page.
      sandbox: isSandboxed(),
      nodeIntegration: false,
      // It would fetch dictionaries from the internet.
      spellcheck: false,
    },
  });
  if (maximized) window.maximize();
  const { webContents } = window;
  webContents.on('will-navigate', (event) => {
    if (!isOurPage(event.url)) event.preventDefault();
  });
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  webContents.session.setPermissionRequestHandler((_page, permission, answer) =>
    answer(permission === 'clipboard-sanitized-write'),
  );
  return window;
}

/** An AppImage starts without it, and says nothing, where the system denies user namespaces. */
export async function tellIfUnsandboxed(window: BrowserWindow, memory: WindowMemory): Promise<void> {
  if (isSandboxed() || memory.values.hidesSandboxNotice) return;
  const why = process.env.APPIMAGE
    ? 'An AppImage goes without it where the system restricts user namespaces, as Ubuntu 24.04 does. The deb package has it there.'
    : 'It was started with --no-sandbox.';
  const { checkboxChecked } = await dialog.showMessageBox(window, {
    type: 'warning',
    message: "This window runs without Chromium's sandbox.",
    detail: `${why} The window still shows only VerbsLab's own page, and loads nothing from the network.`,
    checkboxLabel: 'Do not say this again',
  });
  if (checkboxChecked) await memory.keep({ hidesSandboxNotice: true });
}
