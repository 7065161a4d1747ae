import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { WebSocketServer } from 'ws';
import { contentSecurityPolicy, type SocketRequest } from '../../../src-shared/api/platform.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { App } from '../../app/app.ts';
import { enveloped } from '../../app/envelope.ts';
import { Recent } from '../../app/recent.ts';
import { admit } from './admission.ts';
import { type PageFile, pageFiles } from './page-files.ts';
import { servePageSocket } from './page-socket.ts';

const MAX_REQUEST_BYTES = 64 * 2 ** 20;

const safetyHeaders = {
  'Content-Security-Policy': `${contentSecurityPolicy}; frame-ancestors 'none'`,
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

function reply(response: ServerResponse, status: number, { type, body }: PageFile): void {
  response.writeHead(status, { ...safetyHeaders, 'Content-Type': type }).end(body);
}

function attachment(fileName: string): string {
  const encoded = encodeURIComponent(fileName).replaceAll(/['()]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename*=UTF-8''${encoded}`;
}

/** Serves the app on loopback. Port 0 takes any free one. */
export async function serveApp(app: App, port: number): Promise<{ address: string; close(): void }> {
  const token = randomBytes(24).toString('hex');
  const files = pageFiles(token);
  const downloads = new Recent<Awaited<ReturnType<App['download']>>>(16);

  async function answer({ type, name, args }: SocketRequest): Promise<unknown> {
    if (type === 'call') return app.call(name, args);
    return `/${token}/download?id=${downloads.add(await app.download(name, args))}`;
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const admission = admit(request, token);
    if ('refusal' in admission) {
      return reply(response, admission.status, { type: 'text/plain', body: `${admission.refusal}\n` });
    }
    const { path, query } = admission;
    if (path === '/upload' && request.method === 'POST') {
      const envelope = await enveloped(() => app.pick(query.get('name') ?? 'The file', request));
      return reply(response, 200, { type: 'application/json', body: JSON.stringify(envelope) });
    }
    const download = path === '/download' && downloads.take(query.get('id') ?? '');
    if (download) {
      const headers = {
        'Content-Type': 'application/octet-stream',
        'Content-Disposition': attachment(download.fileName),
      };
      return pipeline(download.open(), response.writeHead(200, { ...safetyHeaders, ...headers }));
    }
    const file = files.get(path);
    reply(response, file ? 200 : 404, file ?? { type: 'text/plain', body: 'There is nothing here.\n' });
  }

  // Cutting the connection is how a browser learns that a download is not whole.
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()));
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_REQUEST_BYTES });
  server.on('upgrade', (request, stream, head) => {
    stream.on('error', () => stream.destroy());
    const admission = admit(request, token);
    if ('path' in admission && admission.path === '/socket') {
      sockets.handleUpgrade(request, stream, head, (socket) => servePageSocket(socket, app, answer));
    } else {
      const status = 'status' in admission ? admission.status : 404;
      stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () => stream.destroy());
    }
  });

  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${error.code})`;
    throw inputError(`Port ${port} ${why}.`, 'Choose another with --port, or leave it out to take a free one.');
  });
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    close() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}
