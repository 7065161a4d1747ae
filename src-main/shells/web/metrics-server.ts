// Serves the figures of whichever study this process is conducting, at /metrics.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inputError } from '../../../src-shared/model/problem.ts';
import { LiveMetrics } from '../../reports/metrics/live-metrics.ts';
import { OPEN_METRICS_TYPE } from '../../reports/metrics/open-metrics.ts';
import { studyWatchers } from '../../studies/watchers.ts';
import { LOOPBACK_HOST } from './admission.ts';

export interface MetricsPlace {
  /** Loopback if left out. */
  host?: string;
  port: number;
}

/** Resolves to its address. It lasts as long as the process, and does not keep that alive. */
export async function serveMetrics({ host, port }: MetricsPlace): Promise<string> {
  const live = new LiveMetrics();
  const server = createServer(({ url = '', headers }, response) => {
    const refuse = (status: number, why: string) =>
      void response.writeHead(status, { 'Content-Type': 'text/plain' }).end(`${why}\n`);
    // A web page can reach loopback under a name of its own.
    if (host === undefined && !LOOPBACK_HOST.test(headers.host ?? ''))
      return refuse(403, 'VerbsLab answers only as 127.0.0.1 or localhost.');
    if (url.split('?')[0] !== '/metrics') return refuse(404, 'The figures are at /metrics.');
    response.writeHead(200, { 'Content-Type': OPEN_METRICS_TYPE }).end(live.text());
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(port, host ?? '127.0.0.1'), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    const why = code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${code})`;
    throw inputError(
      `Port ${port}${host === undefined ? '' : ` of ${host}`} ${why}.`,
      'Give --metrics a free port, with an address of this computer or none.',
    );
  });
  studyWatchers.add(live.watch);
  const bound = server.unref().address() as AddressInfo;
  return `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}/metrics`;
}
