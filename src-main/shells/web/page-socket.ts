import type { WebSocket } from 'ws';
import { z } from 'zod';
import { PULSE_MS, type SocketMessage, type SocketRequest } from '../../../src-shared/api/platform.ts';
import type { App } from '../../app/app.ts';
import { enveloped } from '../../app/envelope.ts';

// A page that falls this far behind is dropped. It connects again, and asks for the present state.
const MAX_UNSENT_BYTES = 64 * 2 ** 20;
const POLICY_VIOLATION = 1008;

const socketRequest: z.ZodType<SocketRequest> = z.object({
  id: z.int(),
  type: z.enum(['call', 'download']),
  name: z.string(),
  args: z.unknown().optional(),
});

function requestIn(data: Buffer): SocketRequest | undefined {
  try {
    return socketRequest.parse(JSON.parse(data.toString()));
  } catch {
    return undefined;
  }
}

/** Carries one page's requests and the app's events, until the socket closes. */
export function servePageSocket(
  socket: WebSocket,
  app: App,
  answer: (request: SocketRequest) => Promise<unknown>,
): void {
  const send = (message: SocketMessage): void => {
    if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
    else socket.send(JSON.stringify(message));
  };
  const unsubscribe = app.onEvent((event) => send({ type: 'event', event }));
  const pulse = setInterval(() => send({ type: 'pulse' }), PULSE_MS);
  socket.on('message', (data: Buffer) => {
    const request = requestIn(data);
    if (!request) return socket.close(POLICY_VIOLATION, 'That is not a request.');
    void enveloped(() => answer(request)).then((envelope) => send({ type: 'answer', id: request.id, envelope }));
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    unsubscribe();
    clearInterval(pulse);
  });
}
