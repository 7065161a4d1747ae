import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrowserWindow } from 'electron';
import { z } from 'zod';
import { formats } from '../../../src-shared/model/formats.ts';
import { dataFolder, shippedPath } from '../../storage/paths.ts';
import { StoredFile } from '../../storage/stored-json.ts';

export const pagePath = shippedPath('dist', 'renderer', 'index.html');

const pixels = z.int().positive();
const sizeFile = new StoredFile(
  join(dataFolder(), 'window.json'),
  formats.window,
  z.object({ width: pixels, height: pixels, maximized: z.boolean() }),
);

export function isOurPage(url: string): boolean {
  try {
    return relative(fileURLToPath(url), pagePath) === '';
  } catch {
    return false;
  }
}

/** A hidden window that can show our page and nothing else. */
export async function createWindow(): Promise<BrowserWindow> {
  const { width = 1360, height = 840, maximized = false } = (await sizeFile.read().catch(console.error)) ?? {};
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
      sandbox: true,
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

export async function rememberSize(window: BrowserWindow): Promise<void> {
  const { width, height } = window.getNormalBounds();
  await sizeFile.write({ width, height, maximized: window.isMaximized() }).catch(console.error);
}
