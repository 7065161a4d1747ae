import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type BrowserWindow, dialog, app as electron, Menu, powerSaveBlocker } from 'electron';
import { messageOf } from '../../../src-shared/model/problem.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { App } from '../../app/app.ts';
import { dataFolder } from '../../storage/paths.ts';
import { connectBridge } from './bridge.ts';
import { QUIT_FLAG } from './launch.ts';
import { loginEnvironment } from './login-environment.ts';
import { contextMenuTemplate, menuTemplate } from './menu.ts';
import { quitWithCare } from './quitting.ts';
import { createWindow, pagePath, tellIfUnsandboxed } from './window.ts';
import { WindowMemory } from './window-memory.ts';

function stayAwakeWhileBusy(app: App): void {
  let blocker: number | undefined;
  app.onEvent(({ name }) => {
    if (name !== 'app.activitiesChanged') return;
    if (app.activities().length > 0) {
      blocker ??= powerSaveBlocker.start('prevent-app-suspension');
    } else if (blocker !== undefined) {
      powerSaveBlocker.stop(blocker);
      blocker = undefined;
    }
  });
}

function addMenus(window: BrowserWindow, app: App): void {
  electron.setAboutPanelOptions({ applicationName: 'VerbsLab', applicationVersion: VERSION });
  Menu.setApplicationMenu(Menu.buildFromTemplate(menuTemplate((command) => app.emit('app.menu', command))));
  window.webContents.on('context-menu', (_event, place) => {
    const items = contextMenuTemplate(place);
    if (items.length > 0) Menu.buildFromTemplate(items).popup({ window });
  });
}

/** Returns why it could not. */
function takeLoginEnvironment(): string | undefined {
  try {
    return void Object.assign(process.env, loginEnvironment());
  } catch (error) {
    return messageOf(error);
  }
}

/** All before its first wait happens before Electron is ready, as the lock and its folder must. */
async function start(): Promise<void> {
  electron.setName('VerbsLab');
  // First, since it may name the data folder.
  const whyNoEnvironment = takeLoginEnvironment();
  // The lock is taken in this folder, so there is one window for each data folder.
  const profile = join(dataFolder(), 'electron');
  mkdirSync(profile, { recursive: true });
  electron.setPath('userData', profile);
  if (!electron.requestSingleInstanceLock() || process.argv.includes(QUIT_FLAG)) return electron.quit();

  await electron.whenReady();
  const memory = new WindowMemory();
  await memory.read();
  const window = createWindow(memory);
  const app = new App();
  connectBridge(window, app, memory);
  stayAwakeWhileBusy(app);
  quitWithCare(window, app, memory);
  addMenus(window, app);
  electron.on('second-instance', () => {
    if (window.isMinimized()) window.restore();
    window.focus();
  });
  await window.loadFile(pagePath).catch((error: unknown) => app.quit().then(() => Promise.reject(error)));
  window.show();
  if (whyNoEnvironment !== undefined)
    await dialog.showMessageBox(window, {
      type: 'warning',
      message: "Your shell's settings could not be read.",
      detail: `${whyNoEnvironment}. So your PATH and your SSH agent may be missing. If a login fails, start VerbsLab from a terminal.`,
    });
  await tellIfUnsandboxed(window, memory);
}

start().catch(async (error: unknown) => {
  console.error(error);
  // Any earlier, Linux shows no dialog.
  await electron.whenReady();
  dialog.showErrorBox(
    'VerbsLab could not start',
    `${messageOf(error)}\n\nIt keeps its files in ${dataFolder()}, or where VERBSLAB_HOME says. The npm package's "verbslab serve" shows the same app in a browser.`,
  );
  electron.exit(1);
});
