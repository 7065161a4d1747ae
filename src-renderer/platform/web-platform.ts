import type { PickedFile } from '../../src-shared/api/define.ts';
import {
  type AppEvent,
  type Envelope,
  type FileChoice,
  MAX_PICKED_BYTES,
  type Platform,
  PULSE_MS,
  type SocketMessage,
  type SocketRequest,
} from '../../src-shared/api/platform.ts';
import { formatBytes } from '../../src-shared/common/units.ts';
import { useConnection } from './connection.ts';

const SILENCE_MS = 6 * PULSE_MS;
const RETRY_MS = 1000;

const disconnected: Envelope<never> = {
  ok: false,
  problems: [
    {
      kind: 'lost',
      code: 'app-disconnected',
      message: 'The connection to VerbsLab was lost.',
      remedy: 'Try again once it is back.',
    },
  ],
};

function chooseFile({ extensions }: FileChoice): Promise<File | undefined> {
  const input = document.createElement('input');
  input.type = 'file';
  input.accept = extensions.map((extension) => `.${extension}`).join(',');
  return new Promise((resolve) => {
    for (const type of ['change', 'cancel']) input.addEventListener(type, () => resolve(input.files?.[0]));
    input.click();
  });
}

/** The platform of a browser: a WebSocket that reconnects, uploads and downloads. */
export function webPlatform(): Platform {
  const base = `/${new URLSearchParams(location.search).get('token')}`;
  const listeners = new Set<(event: AppEvent) => void>();
  const waiting = new Map<number, (envelope: Envelope) => void>();
  let lastId = 0;
  let opened = connect();

  function receive(message: SocketMessage): void {
    if (message.type === 'event') for (const listener of listeners) listener(message.event);
    if (message.type !== 'answer') return;
    waiting.get(message.id)?.(message.envelope);
    waiting.delete(message.id);
  }

  function connect(): Promise<WebSocket | null> {
    const socket = new WebSocket(`ws://${location.host}${base}/socket`);
    return new Promise((resolve) => {
      const giveUp = (): void => {
        clearTimeout(silence);
        socket.onclose = socket.onmessage = null;
        socket.close();
        resolve(null);
        for (const answer of waiting.values()) answer(disconnected);
        waiting.clear();
        useConnection.setState({ lost: true });
        setTimeout(() => {
          opened = connect();
        }, RETRY_MS);
      };
      let silence = setTimeout(giveUp, SILENCE_MS);
      socket.onclose = giveUp;
      socket.onopen = () => {
        resolve(socket);
        useConnection.setState(({ lost, generation }) => ({ lost: false, generation: generation + Number(lost) }));
      };
      socket.onmessage = ({ data }: MessageEvent<string>) => {
        clearTimeout(silence);
        silence = setTimeout(giveUp, SILENCE_MS);
        receive(JSON.parse(data) as SocketMessage);
      };
    });
  }

  async function ask(request: Omit<SocketRequest, 'id'>): Promise<Envelope> {
    const socket = useConnection.getState().lost ? null : await opened;
    if (socket?.readyState !== WebSocket.OPEN) return disconnected;
    const id = ++lastId;
    socket.send(JSON.stringify({ id, ...request }));
    return new Promise((resolve) => waiting.set(id, resolve));
  }

  return {
    call: (name, args) => ask({ type: 'call', name, args }),
    onEvent(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async pickFile(choice) {
      const file = await chooseFile(choice);
      if (!file) return { ok: true, value: null };
      if (file.size > MAX_PICKED_BYTES) {
        const message = `${file.name}: This file is over the limit of ${formatBytes(MAX_PICKED_BYTES)}.`;
        return { ok: false, problems: [{ kind: 'input', code: 'file-too-large', message }] };
      }
      return fetch(`${base}/upload?name=${encodeURIComponent(file.name)}`, { method: 'POST', body: file })
        .then((response) => response.json() as Promise<Envelope<PickedFile>>)
        .catch(() => disconnected);
    },
    async download(name, args) {
      const envelope = await ask({ type: 'download', name, args });
      if (!envelope.ok) return envelope;
      Object.assign(document.createElement('a'), { href: envelope.value, download: '' }).click();
      return { ok: true, value: true };
    },
  };
}
