import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { AgentProcess } from '../launcher.ts';
import { lostAgent } from '../launching.ts';
import { type ConnectedHost, within } from '../remote/connected-host.ts';
import { lostConnection } from '../remote/host-session.ts';
import { findRoot, startScript } from './scripts.ts';

const LOGIN_TIMEOUT_MS = 60_000;

export interface RemoteAgent {
  process: AgentProcess;
  /** The address by which SSH reached the host. */
  address: string | undefined;
}

/** Waits for the stream's first byte or its end, and takes nothing from it. */
async function hasOutput(stream: Readable): Promise<boolean> {
  await once(stream, 'readable');
  return stream.readableLength > 0;
}

/** One command both asks whether the host is ready and starts the agent. Undefined if it must be deployed first. */
export function startRemoteAgent(
  host: ConnectedHost,
  remoteDir: string,
  releaseId: string,
  signal: AbortSignal,
  env: Readonly<Record<string, string>> = {},
): Promise<RemoteAgent | undefined> {
  const start = async (): Promise<RemoteAgent | undefined> => {
    const session = await host.start(findRoot(remoteDir) + startScript(releaseId, env));
    const [{ address }, isStarting] = await Promise.all([session.begun, hasOutput(session.stdout)]);
    if (!isStarting) {
      const ending = await session.ended;
      if ('lost' in ending) throw lostConnection(host.name, session.connection, ending.lost);
      return undefined;
    }
    session.connection.outlastSilence?.();
    const ended = session.ended.then(
      (ending): Problem =>
        'lost' in ending ? lostConnection(host.name, session.connection, ending.lost).problems[0] : lostAgent(ending),
    );
    const kill = async (): Promise<void> => {
      session.connection.closeIfSilent();
      await host.kill(session);
      session.abandon();
    };
    const { stdin, stdout, stderr, connection } = session;
    return {
      process: { stdin, stdout, stderr, ended, kill, hostAnswers: () => connection.answersPings },
      address: address ?? host.address,
    };
  };
  return within(
    host.name,
    { doing: 'logging in and starting the agent', timeoutMs: LOGIN_TIMEOUT_MS, signal },
    start(),
  );
}
