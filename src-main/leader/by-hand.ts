// A leader for followers that someone else starts: it listens on a port, and takes whoever joins.

import { Server } from '@grpc/grpc-js';
import type { Security } from '../../src-shared/wire/by-hand.ts';
import { channelOptions } from '../../src-shared/wire/rpc.ts';
import { listen, type Meter, shutDown } from '../../src-shared/wire/rpc-server.ts';
import { PeriodicReports } from './periodic-reports.ts';
import type { RunEnding, RunEvent } from './run-events.ts';
import { driveRun } from './run-machine.ts';
import { type RunRequest, RunState } from './run-state.ts';
import { addLeaderServices } from './services.ts';

export interface LeaderOptions {
  /** Every address, if not given. */
  host: string | undefined;
  port: number;
  security: Security;
  heartbeats: boolean;
  /** Where periodic reports are written, if anywhere. */
  periodicTemplate?: string;
  onListening(port: number): void;
}

/** Rejects only if it cannot listen. */
export async function leadByHand(request: RunRequest, options: LeaderOptions): Promise<RunEnding> {
  const server = new Server(channelOptions);
  const meter: Meter = { sentBytes: 0, receivedBytes: 0 };
  const { periodicTemplate: template } = options;
  const periodic = template
    ? new PeriodicReports(template, (warning) => request.onEvent({ type: 'warning', warning }))
    : undefined;
  const onEvent = (event: RunEvent): void => {
    request.onEvent(event);
    periodic?.add(event);
  };
  const run = new RunState({ ...request, onEvent }, { heartbeats: options.heartbeats });
  addLeaderServices(server, () => run, meter);
  try {
    options.onListening(await listen(server, options.host, options.port, options.security));
    return await driveRun(run, meter);
  } finally {
    run.watchdog.stop();
    await shutDown(server);
    await periodic?.close();
  }
}
