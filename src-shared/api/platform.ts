// What a shell gives to the page. The preload script is one implementation, and a WebSocket the other.
import type { Problem } from '../model/problem.ts';
import type { CallName, DownloadName, EventName } from './api.ts';
import type { PickedFile } from './define.ts';

/** Errors lose their fields on the way to the page, so every answer is one of these. */
export type Envelope<Value = unknown> =
  { ok: true; value: Value } | { ok: false; problems: readonly [Problem, ...Problem[]] };

export interface AppEvent {
  name: EventName;
  payload: unknown;
}

export interface FileChoice {
  title: string;
  /** Without dots. With none, every file is offered. */
  extensions: string[];
}

export interface Platform {
  call(name: CallName, args: unknown): Promise<Envelope>;
  /** Returns its own unsubscribe. */
  onEvent(listener: (event: AppEvent) => void): () => void;
  /** Null if the user cancels. */
  pickFile(choice: FileChoice): Promise<Envelope<PickedFile | null>>;
  /** False if the user cancels. */
  download(name: DownloadName, args: unknown): Promise<Envelope<boolean>>;
}

export const ipcChannels = { call: 'call', event: 'event', pickFile: 'pick-file', download: 'download' } as const;

export interface SocketRequest {
  id: number;
  /** A download is answered with the address at which to fetch it. */
  type: 'call' | 'download';
  name: string;
  args?: unknown;
}

export type SocketMessage =
  { type: 'answer'; id: number; envelope: Envelope } | { type: 'event'; event: AppEvent } | { type: 'pulse' };

/** How often the server shows that it is there. A tunnel that drops does not always close its sockets. */
export const PULSE_MS = 5000;

export const MAX_PICKED_BYTES = 256 * 2 ** 20;

/** CodeMirror and ECharts write inline styles. Scripts come from the app's own files and nowhere else. */
export const contentSecurityPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

/** A script for the page. It asks what a browser asks before it closes a tab, and closes nothing. */
export const HAS_UNSAVED_WORK = `!window.dispatchEvent(new Event('beforeunload', { cancelable: true }))`;
