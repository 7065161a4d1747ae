// Every way in which the app ends. Each stops what is under way, and keeps what it has measured.

import { type BrowserWindow, dialog, app as electron, powerMonitor } from 'electron';
import { HAS_UNSAVED_WORK } from '../../../src-shared/api/platform.ts';
import { settlesWithin } from '../../../src-shared/common/waiting.ts';
import type { App } from '../../app/app.ts';
import { QUIT_FLAG } from './launch.ts';
import type { WindowMemory } from './window-memory.ts';

/** A page that hangs must not keep the window open. */
const PAGE_ANSWER_MS = 2000;
const UNSAVED = 'An experiment or a campaign has changes that are not saved.';

type Preventable = { preventDefault(): void };

async function hasUnsavedWork({ webContents }: BrowserWindow): Promise<boolean> {
  const answer = webContents.executeJavaScript(HAS_UNSAVED_WORK).then(Boolean, () => false);
  return (await settlesWithin(answer, PAGE_ANSWER_MS)) && answer;
}

async function agrees(
  window: BrowserWindow,
  message: string,
  detail: string,
  buttons: [no: string, yes: string],
): Promise<boolean> {
  const { response } = await dialog.showMessageBox(window, {
    type: 'question',
    message,
    detail,
    buttons,
    defaultId: 0,
    cancelId: 0,
  });
  return response === 1;
}

async function mayQuit(window: BrowserWindow, app: App): Promise<boolean> {
  const isUnsaved = await hasUnsavedWork(window);
  const activities = app.activities();
  if (activities.length === 0)
    return !isUnsaved || agrees(window, 'Quit without saving?', UNSAVED, ['Go back', 'Quit']);
  const detail = [activities.join('\n'), 'What has been measured so far is kept.', ...(isUnsaved ? [UNSAVED] : [])];
  return agrees(window, 'Stop and quit?', detail.join('\n\n'), ['Keep running', 'Stop and quit']);
}

/** Electron shows no question of its own when the page holds up a reload, and one that blocks would starve a run. */
function askBeforeReloading(window: BrowserWindow): void {
  const { webContents } = window;
  let isAgreed = false;
  webContents.on('will-prevent-unload', (event) => {
    if (isAgreed) {
      isAgreed = false;
      return event.preventDefault();
    }
    void agrees(window, 'Reload without saving?', UNSAVED, ['Go back', 'Reload']).then((yes) => {
      isAgreed = yes;
      if (yes) webContents.reload();
    });
  });
}

export function quitWithCare(window: BrowserWindow, app: App, memory: WindowMemory): void {
  let leaving: Promise<void> | undefined;
  let isAsking = false;
  const leave = (): void => {
    if (leaving) return;
    const { width, height } = window.getNormalBounds();
    // The page keeps the chosen hosts there, and `exit` does not wait for it.
    window.webContents.session.flushStorageData();
    const kept = memory.keep({ width, height, maximized: window.isMaximized() });
    leaving = Promise.all([kept, app.quit()]).then(() => electron.exit(0));
  };
  const ask = (event: Preventable): void => {
    event.preventDefault();
    if (isAsking || leaving) return;
    isAsking = true;
    void mayQuit(window, app).then((yes) => {
      isAsking = false;
      if (yes) leave();
    });
  };
  // The system is held up only for as long as a run needs to be saved.
  const shutDown = (event?: Preventable): void => {
    if (app.activities().length > 0) event?.preventDefault();
    leave();
  };
  window.on('close', ask);
  electron.on('before-quit', ask);
  askBeforeReloading(window);
  // Windows tells the window, and the other systems tell the monitor.
  window.on('query-session-end', shutDown);
  window.on('session-end', leave);
  powerMonitor.on('shutdown', shutDown);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK']) process.on(signal, leave);
  electron.on('second-instance', (_event, words) => words.includes(QUIT_FLAG) && leave());
}
