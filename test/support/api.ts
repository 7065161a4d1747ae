// The app's API as a page reaches it: through the socket of a real `verbslab serve`.
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import type { CallName, ResultOf } from '../../src-shared/api/api.ts';
import type { SocketMessage } from '../../src-shared/api/platform.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';

export type ApiClient = Awaited<ReturnType<typeof connectTo>>;

/** `address` is what `serve` printed. A refusal rejects with its problems. */
export async function connectTo(address: string) {
  const { host, origin, searchParams } = new URL(address);
  const token = searchParams.get('token');
  const socket = new WebSocket(`ws://${host}/${token}/socket`);
  onTestFinished(() => socket.terminate());
  const waiting = new Map<number, (message: Extract<SocketMessage, { type: 'answer' }>) => void>();
  socket.on('message', (data: Buffer) => {
    const message: SocketMessage = JSON.parse(data.toString());
    if (message.type === 'answer') waiting.get(message.id)?.(message);
  });
  socket.on('close', () => {
    const problems = [{ kind: 'lost', message: 'The server has gone.' }] as const;
    for (const [id, answer] of waiting) answer({ type: 'answer', id, envelope: { ok: false, problems } });
  });
  await once(socket, 'open');
  let lastId = 0;

  async function ask(type: string, name: string, args: unknown): Promise<unknown> {
    if (socket.readyState !== WebSocket.OPEN) throw new Error('The server has gone.');
    const id = ++lastId;
    socket.send(JSON.stringify({ id, type, name, args }));
    const { envelope } = await new Promise<Extract<SocketMessage, { type: 'answer' }>>((resolve) =>
      waiting.set(id, resolve),
    );
    waiting.delete(id);
    if (!envelope.ok) throw new ProblemError(...envelope.problems);
    return envelope.value;
  }

  return {
    call: <Name extends CallName>(name: Name, args?: unknown) => ask('call', name, args) as Promise<ResultOf<Name>>,
    download: async (name: string, args: unknown) =>
      (await fetch(origin + String(await ask('download', name, args)))).text(),
    close: () => socket.close(),
  };
}
