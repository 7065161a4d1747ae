// The one task that srun starts on each node. It dials the leader, and does for it what an SSH server would:
// starts agents, carries their streams, says how they ended, and kills them. It leaves when the leader does.
import { type ChildProcess, spawn } from 'node:child_process';
import { writeSync } from 'node:fs';
import { type ConnectionOptions, connect, type TLSSocket } from 'node:tls';
import { everyTick } from '../../src-shared/common/waiting.ts';
import { messageOf } from '../../src-shared/model/problem.ts';
import { DEFAULT_GRACE_MS } from '../../src-shared/wire/grace.ts';
import {
  agentIdentity,
  type KeeperNews,
  type KeeperOrder,
  LINK_TLS,
  NODE_FAILURE,
  nodeIdentity,
  type SlurmJob,
  talkOver,
} from '../../src-shared/wire/slurm-link.ts';
import { unpackAgent } from './unpack.ts';

/** The leader appends it to this program. */
declare function slurmJob(): SlurmJob;

const DIAL_MS = 20_000;
/** Beyond the grace, so that agents can leave by themselves. */
const AGENTS_LEAVE_MS = 3000;

const job = slurmJob();
// srun's own tasks report to that address, so it is known to lead to the leader's host.
const { SLURMD_NODENAME: node = '', SLURM_LAUNCH_NODE_IPADDR: leaderAddress = '' } = process.env;
const agents = new Map<number, ChildProcess>();

function fail(error: unknown): never {
  writeSync(2, `${NODE_FAILURE} ${node} ${messageOf(error).replace(/\s+/g, ' ')}\n`);
  process.exit(1);
}

function dial(identity: string): Promise<TLSSocket> {
  const options: ConnectionOptions = {
    ...LINK_TLS,
    host: leaderAddress,
    port: job.port,
    pskCallback: () => ({ identity, psk: Buffer.from(job.token, 'hex') }),
    // The key proves who the leader is. There is no certificate.
    checkServerIdentity: () => undefined,
  };
  return new Promise((resolve, reject) => {
    const socket = connect(options, () => {
      clearTimeout(deadline);
      resolve(socket.setNoDelay());
    });
    const deadline = setTimeout(() => socket.destroy(new Error(`no answer within ${DIAL_MS / 1000} s`)), DIAL_MS);
    socket.on('error', (error: Error) => {
      const remedy = 'If a firewall is in the way, set VERBSLAB_SLURM_PORT to a port that it allows.';
      reject(new Error(`cannot reach the leader at ${leaderAddress} port ${job.port}: ${error.message}. ${remedy}`));
    });
  });
}

async function startAgent(
  path: string,
  { id, env }: KeeperOrder & { type: 'start' },
  tell: (news: KeeperNews) => void,
): Promise<void> {
  const child = spawn(process.execPath, [path, '--stdio'], { env: { ...process.env, ...env } });
  agents.set(id, child);
  child.on('error', (error) => tell({ type: 'log', id, text: `${error.message}\n` }));
  child.stdin.on('error', () => {});
  child.stderr.setEncoding('utf8').on('data', (text: string) => tell({ type: 'log', id, text }));
  child.on('exit', () => child.stdout.unpipe().resume());
  child.on('close', (status, signal) => {
    agents.delete(id);
    tell({ type: 'exit', id, status, signal });
  });
  const socket = await dial(agentIdentity(id));
  socket.on('close', () => child.stdin.end()).pipe(child.stdin);
  if (agents.has(id)) child.stdout.pipe(socket);
}

async function main(): Promise<void> {
  const path = unpackAgent(job);
  const link = await dial(nodeIdentity(node));
  link.on('close', () => process.exit(0));
  let silentMs = 0;
  let graceMs = DEFAULT_GRACE_MS;
  everyTick(1000, (elapsedMs) => {
    silentMs += elapsedMs;
    if (silentMs >= graceMs + AGENTS_LEAVE_MS) process.exit(1);
  });
  const tell = talkOver<KeeperNews, KeeperOrder>(link, (order) => {
    silentMs = 0;
    if (order.type === 'ping') {
      graceMs = order.graceMs;
      tell({ type: 'pong' });
    }
    if (order.type === 'start') startAgent(path, order, tell).catch(fail);
    if (order.type === 'kill') agents.get(order.id)?.kill('SIGKILL');
  });
}

process.on('exit', () => agents.forEach((child) => child.kill('SIGKILL')));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => fail(`was told to stop by ${signal}: the job may have been cancelled, or run out of time.`));
}
main().catch(fail);
