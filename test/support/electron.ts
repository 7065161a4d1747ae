// Runs the built main and preload bundles against a stand-in for `electron`. Like the real one, it clones whatever
// crosses between main and the page, and gives the preload script no module but itself.
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { expect, onTestFinished, vi } from 'vitest';
import { main } from '../../package.json';
import type { Platform } from '../../src-shared/api/platform.ts';
import { projectRoot, scratchFolder } from './cli.ts';

function load(path: string, globals: Record<string, unknown>) {
  compileFunction(readFileSync(path, 'utf8'), Object.keys(globals), { filename: path })(...Object.values(globals));
}

/** Emits an event that can be prevented, and says whether it was. */
export function prevented(emitter: EventEmitter, name: string, fields = {}) {
  const event = { ...fields, preventDefault: vi.fn() };
  emitter.emit(name, event);
  return event.preventDefault.mock.calls.length > 0;
}

function standIn(isFirstInstance: boolean, args: string[]) {
  const ipcRenderer = new EventEmitter();
  const handlers = new Map<string, (event: object, ...args: unknown[]) => unknown>();
  const webContents = Object.assign(new EventEmitter(), {
    mainFrame: { url: '' },
    session: { setPermissionRequestHandler: vi.fn(), flushStorageData: vi.fn() },
    executeJavaScript: vi.fn(async () => false),
    reload: vi.fn(),
    setWindowOpenHandler: vi.fn(),
    send: (channel: string, message: unknown) => {
      const copy = structuredClone(message);
      setImmediate(() => ipcRenderer.emit(channel, { sender: ipcRenderer }, copy));
    },
  });
  const window = Object.assign(new EventEmitter(), {
    webContents,
    options: {} as Electron.BrowserWindowConstructorOptions,
    bounds: { width: 0, height: 0 },
    getNormalBounds: () => window.bounds,
    loadFile: async (path: string) => {
      webContents.mainFrame.url = pathToFileURL(path).href;
    },
    isDestroyed: () => false,
    isMaximized: () => false,
    isMinimized: () => false,
    show: vi.fn(),
    focus: vi.fn(),
  });
  const invokeFrom = async (senderFrame: object | null, channel: string, ...args: unknown[]) =>
    structuredClone(await handlers.get(channel)?.({ senderFrame }, ...structuredClone(args)));
  const popUps: unknown[] = [];
  const awake = new Set<number>();
  const electron = {
    app: Object.assign(new EventEmitter(), {
      whenReady: async () => {},
      requestSingleInstanceLock: () => isFirstInstance,
      commandLine: { hasSwitch: (name: string) => args.includes(`--${name}`) },
      setName: vi.fn(),
      setPath: vi.fn(),
      setAboutPanelOptions: vi.fn(),
      quit: vi.fn(),
      exit: vi.fn(),
    }),
    BrowserWindow: function (options: Electron.BrowserWindowConstructorOptions) {
      return Object.assign(window, { options, bounds: { width: options.width, height: options.height } });
    },
    ipcMain: { handle: handlers.set.bind(handlers) },
    dialog: {
      showOpenDialog: vi.fn(),
      showSaveDialog: vi.fn(),
      showMessageBox: vi.fn(async () => ({})),
      showErrorBox: vi.fn(),
    },
    Menu: {
      buildFromTemplate: (template: object) => Object.assign(template, { popup: () => popUps.push([...template]) }),
      setApplicationMenu: vi.fn(),
    },
    powerMonitor: new EventEmitter(),
    powerSaveBlocker: { start: () => awake.add(awake.size).size - 1, stop: (id: number) => awake.delete(id) },
  };
  Object.assign(ipcRenderer, {
    invoke: (channel: string, ...args: unknown[]) => invokeFrom(webContents.mainFrame, channel, ...args),
  });
  return { electron, window, ipcRenderer, invokeFrom, popUps, isKeptAwake: () => awake.size > 0 };
}

interface Start {
  home?: string;
  isFirstInstance?: boolean;
  mainPath?: string;
  args?: string[];
  /** Without a TERM, it was started from the Dock. */
  env?: Record<string, string>;
}

/** Loads main, in this process. When the test ends, it is told to quit as by a signal. */
export function loadMain({
  home = scratchFolder(),
  isFirstInstance = true,
  mainPath = join(projectRoot, main),
  args = [],
  env,
}: Start = {}) {
  for (const [name, value] of Object.entries({ VERBSLAB_HOME: home, TERM: 'xterm', ...env })) vi.stubEnv(name, value);
  const shell = standIn(isFirstInstance, args);
  const signals = new EventEmitter();
  const realRequire = createRequire(mainPath);
  load(mainPath, {
    require: (name: string) => (name === 'electron' ? shell.electron : realRequire(name)),
    process: new Proxy(process, {
      get: (real, key) => (key === 'on' ? signals.on.bind(signals) : key === 'argv' ? args : Reflect.get(real, key)),
    }),
    exports: {},
    __filename: mainPath,
    __dirname: dirname(mainPath),
  });
  const exited = () => expect.poll(() => shell.electron.app.exit.mock.calls, { timeout: 40_000 }).toEqual([[0]]);
  onTestFinished(async () => {
    if (signals.emit('SIGTERM')) await exited();
    vi.unstubAllEnvs();
  });
  return { ...shell, home, exited };
}

/** Loads main and then the preload script. `page` is what the page finds as `window.verbslab`. */
export async function openWindow(options?: Start) {
  const shell = loadMain(options);
  await expect.poll(() => shell.window.show, { timeout: 10_000 }).toHaveBeenCalled();
  const world: Record<string, Platform> = {};
  const contextBridge = { exposeInMainWorld: (name: string, value: Platform) => (world[name] = value) };
  load(shell.window.options.webPreferences?.preload as string, {
    require: (name: string) => {
      expect(name).toBe('electron');
      return { contextBridge, ipcRenderer: shell.ipcRenderer };
    },
    exports: {},
  });
  const page = world.verbslab as Platform;
  /** The value of a call that is meant to succeed. */
  const call = async (...args: Parameters<Platform['call']>) => {
    const envelope = await page.call(...args);
    if (!envelope.ok) throw new Error(JSON.stringify(envelope.problems));
    return envelope.value;
  };
  return { ...shell, page, call };
}
