import type { ContextMenuParams, MenuItemConstructorOptions } from 'electron';
import type { MenuCommand } from '../../../src-shared/api/app.ts';
import { screenTitles } from '../../../src-shared/api/screen-titles.ts';

export function menuTemplate(send: (command: MenuCommand) => void): MenuItemConstructorOptions[] {
  const item = (label: string, key: string, command: MenuCommand): MenuItemConstructorOptions => ({
    label,
    accelerator: `CmdOrCtrl+${key}`,
    click: () => send(command),
  });
  const isMac = process.platform === 'darwin';
  return [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        item('New Experiment…', 'N', { type: 'experiment', action: 'new' }),
        item('Open Config File…', 'O', { type: 'experiment', action: 'open' }),
        item('Save Experiment', 'S', { type: 'experiment', action: 'save' }),
        item('Save as Config File…', 'Shift+S', { type: 'experiment', action: 'saveFile' }),
        { type: 'separator' },
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&Go',
      submenu: Object.entries(screenTitles).map(([screen, title], index) =>
        item(title, `${index + 1}`, { type: 'go', screen }),
      ),
    },
    { role: 'viewMenu' },
    { role: 'windowMenu' },
    ...(isMac ? [] : [{ role: 'help', submenu: [{ role: 'about' }] } satisfies MenuItemConstructorOptions]),
  ];
}

/** Empty where there is nothing to edit or to copy. */
export function contextMenuTemplate({
  isEditable,
  selectionText,
  editFlags,
}: ContextMenuParams): MenuItemConstructorOptions[] {
  if (!isEditable) return selectionText === '' ? [] : [{ role: 'copy' }];
  return [
    { role: 'cut', enabled: editFlags.canCut },
    { role: 'copy', enabled: editFlags.canCopy },
    { role: 'paste', enabled: editFlags.canPaste },
    { type: 'separator' },
    { role: 'selectAll', enabled: editFlags.canSelectAll },
  ];
}
