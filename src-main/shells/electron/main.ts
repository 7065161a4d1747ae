import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type BrowserWindow, dialog, app as electron, Menu, powerSaveBlocker } from 'electron';
import { VERSION } from '../../../src-shared/model/version.ts';
import { App } from '../../app/app.ts';
import { dataFolder } from '../../storage/paths.ts';
import { connectBridge } from './bridge.ts';
import { menuTemplate } from './menu.ts';
import { createWindow, pagePath, rememberSize } from './window.ts';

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

async function mayQuit(window: BrowserWindow, activities: string[]): Promise<boolean> {
  if (activities.length === 0) return true;
  const { response } = await dialog.showMessageBox(window, {
    type: 'question',
    message: 'Stop and quit?',
    detail: `${activities.join('\n')}\n\nWhat has been measured so far is kept.`,
    buttons: ['Keep running', 'Stop and quit'],
    defaultId: 0,
    cancelId: 0,
  });
  return response === 1;
}

function quitWithCare(window: BrowserWindow, app: App): void {
  let leaving: Promise<void> | undefined;
  let isAsking = false;
  const leave = (): void => {
    leaving ??= Promise.all([rememberSize(window), app.quit()]).then(() => electron.exit(0));
  };
  const ask = (event: { preventDefault(): void }): void => {
    event.preventDefault();
    if (isAsking || leaving) return;
    isAsking = true;
    void mayQuit(window, app.activities()).then((yes) => {
      isAsking = false;
      if (yes) leave();
    });
  };
  window.on('close', ask);
  electron.on('before-quit', ask);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, leave);
}

async function start(): Promise<void> {
  await electron.whenReady();
  const app = new App();
  const window = await createWindow();
  connectBridge(window, app);
  stayAwakeWhileBusy(app);
  quitWithCare(window, app);
  electron.setAboutPanelOptions({ applicationName: 'VerbsLab', applicationVersion: VERSION });
  Menu.setApplicationMenu(Menu.buildFromTemplate(menuTemplate((command) => app.emit('app.menu', command))));
  electron.on('second-instance', () => {
    if (window.isMinimized()) window.restore();
    window.focus();
  });
  await window.loadFile(pagePath);
  window.show();
}

electron.setName('VerbsLab');
// The lock is taken in this folder, so there is one window for each data folder.
const profile = join(dataFolder(), 'electron');
mkdirSync(profile, { recursive: true });
electron.setPath('userData', profile);
if (electron.requestSingleInstanceLock()) {
  start().catch((error: unknown) => {
    console.error(error);
    electron.exit(1);
  });
} else {
  electron.quit();
}
