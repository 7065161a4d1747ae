// gRPC over standard input and output. grpc-js can only dial, so it dials a private socket that is
// joined to those streams. Nothing listens on the network.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ChannelCredentials } from '@grpc/grpc-js';
import { messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import { AGENT_GREETING } from '../../src-shared/wire/commands.ts';
import { RpcClient } from './client.ts';

// A socket's path may be about a hundred bytes long.
const LONGEST_FOLDER = 70;

/** Memory-backed places come first, since they work when the disk is full. */
function privateFolder(): string {
  let failure: unknown;
  for (const parent of [process.env.XDG_RUNTIME_DIR, '/dev/shm', tmpdir(), '/tmp']) {
    try {
      if (parent && parent.length <= LONGEST_FOLDER) return mkdtempSync(join(parent, 'verbslab-'));
    } catch (error) {
      failure = error;
    }
  }
  throw new ProblemError({
    kind: 'resources',
    code: 'no-temporary-folder',
    message: `could not make a temporary folder: ${messageOf(failure)}`,
  });
}

export async function connectOverStdio(name: string, onEnd: () => void): Promise<RpcClient> {
  const folder = privateFolder();
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', removeFolder);
  const path = join(folder, 'leader');
  const server = createServer((socket) => {
    server.close();
    removeFolder();
    socket.on('error', onEnd).on('close', onEnd);
    process.stdin.pipe(socket).pipe(process.stdout, { end: false });
  });
  await once(server.listen(path), 'listening');
  process.stdin.on('end', onEnd).on('error', onEnd);
  process.stdout.on('error', onEnd).write(AGENT_GREETING + name);
  return new RpcClient(`unix:${path}`, ChannelCredentials.createInsecure(), 'the leader');
}
