import { createReadStream, existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type BrowserWindow, dialog, ipcMain } from 'electron';
import { z } from 'zod';
import { ipcChannels } from '../../../src-shared/api/platform.ts';
import { inputError, messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { type App, checked } from '../../app/app.ts';
import { enveloped } from '../../app/envelope.ts';
import { replaceFile } from '../../storage/files.ts';
import { isOurPage } from './window.ts';
import type { WindowMemory } from './window-memory.ts';

const fileChoice = z.object({ title: z.string(), extensions: z.array(z.string()) });

function failure(error: unknown, what: string): ProblemError {
  return error instanceof ProblemError ? error : inputError(`${what}: ${messageOf(error)}.`);
}

/** Main's half of the preload script. */
export function connectBridge(window: BrowserWindow, app: App, memory: WindowMemory): void {
  function lastFolder(): string | undefined {
    const { folder } = memory.values;
    return folder !== undefined && existsSync(folder) ? folder : undefined;
  }

  function handle(channel: string, work: (first: unknown, second: unknown) => Promise<unknown>): void {
    ipcMain.handle(channel, ({ senderFrame }, first: unknown, second: unknown) =>
      enveloped(() => {
        if (senderFrame !== window.webContents.mainFrame || !isOurPage(senderFrame.url)) {
          throw inputError('Only the VerbsLab window may ask this.');
        }
        return work(first, second);
      }),
    );
  }

  handle(ipcChannels.call, (name, args) => app.call(name, args));

  handle(ipcChannels.pickFile, async (choice) => {
    const { title, extensions } = checked(fileChoice, choice, 'pickFile');
    const filters = [
      { name: extensions.join(', '), extensions },
      { name: 'All files', extensions: ['*'] },
    ].filter(({ name }) => name);
    const [path] = (
      await dialog.showOpenDialog(window, { title, filters, defaultPath: lastFolder(), properties: ['openFile'] })
    ).filePaths;
    if (!path) return null;
    await memory.keep({ folder: dirname(path) });
    const file = await app.pick(basename(path), createReadStream(path)).catch((error: unknown) => {
      throw failure(error, `${path} could not be read`);
    });
    return { ...file, folder: dirname(path) };
  });

  handle(ipcChannels.download, async (name, args) => {
    const download = await app.download(name, args);
    const { canceled, filePath } = await dialog.showSaveDialog(window, {
      defaultPath: join(lastFolder() ?? '', download.fileName),
      properties: ['showOverwriteConfirmation', 'createDirectory'],
    });
    if (canceled) return false;
    await replaceFile(filePath, download.open()).catch((error: unknown) => {
      throw failure(error, `${filePath} could not be written`);
    });
    await memory.keep({ folder: dirname(filePath) });
    return true;
  });

  app.onEvent((event) => {
    if (!window.isDestroyed()) window.webContents.send(ipcChannels.event, event);
  });
}
