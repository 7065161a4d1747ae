import { contextBridge, type IpcRendererEvent, ipcRenderer } from 'electron';
import { type AppEvent, ipcChannels, type Platform } from '../src-shared/api/platform.ts';

const platform: Platform = {
  call: (name, args) => ipcRenderer.invoke(ipcChannels.call, name, args),
  download: (name, args) => ipcRenderer.invoke(ipcChannels.download, name, args),
  pickFile: (choice) => ipcRenderer.invoke(ipcChannels.pickFile, choice),
  onEvent(listener) {
    // The first argument would hand the page ipcRenderer itself.
    const forward = (_ipc: IpcRendererEvent, event: AppEvent): void => listener(event);
    ipcRenderer.on(ipcChannels.event, forward);
    return () => void ipcRenderer.off(ipcChannels.event, forward);
  },
};

contextBridge.exposeInMainWorld('verbslab', platform);
