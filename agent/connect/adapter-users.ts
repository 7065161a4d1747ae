// Notices other people's runs on the same port. Each follower holds a socket in Linux's abstract namespace, whose name
// says who it is. Any account can list those, and they vanish with their process.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { type FabricChoice, TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';

const LONGEST_NAME = 107;

export type PortInUse = Pick<FabricChoice, 'device' | 'ibPort' | 'address'>;

export interface AdapterUser {
  /** The login on this host. */
  account: string;
  /** Who leads the run, as user@computer. One person's own runs are kept apart by their leaders. */
  leader: string;
}

/** The list of sockets has spaces between its columns, and @ for each NUL. */
const plain = (text: string): string => text.replace(/[^\w.@-]/g, '_').replace(/@+$/, '');

/** Resolves once it has looked, to the way to leave. `warn` is called once for each other user, now or later. */
export async function announceUse(
  { device, ibPort, address }: PortInUse,
  { account, leader }: AdapterUser,
  warn: (warning: Problem) => void,
): Promise<() => void> {
  // Loopback is no adapter.
  if (device === TCP_DEVICE && /^(127\.|::1$)/.test(address)) return () => {};
  const port = device === TCP_DEVICE ? address : `${device} port ${ibPort}`;
  const prefix = `verbslab/${createHash('sha256').update(port).digest('hex').slice(0, 12)}`;
  const self = `${plain(account).slice(0, 24)}/${plain(plain(leader).slice(0, 48))}`;
  const told = new Set([self]);
  const look = async (): Promise<string[]> => {
    const sockets = await readFile('/proc/net/unix', 'latin1').catch(() => '');
    const found = sockets.matchAll(new RegExp(` @(${prefix}/(\\d+)/(([\\w.@-]+)/([\\w.@-]+?)))@*$`, 'gm'));
    const others = [...found].filter(([, , , who]) => who !== self);
    for (const [, , pid, who = '', login, from] of others) {
      if (told.has(who)) continue;
      told.add(who);
      warn({
        kind: 'measurement',
        code: 'adapter-in-use',
        message: `${port} is in use by another run, of the account ${login} (process ${pid}, led by ${from}). The two runs share its bandwidth.`,
        remedy: 'Measure again when that has ended.',
      });
    }
    return [...new Set(others.map(([, name = '']) => name))];
  };
  // Versions of Node differ in whether they pad an abstract name.
  const pathOf = (name: string): string => `\0${name.padEnd(LONGEST_NAME, '\0')}`;
  const server = createServer((knock) => {
    knock.destroy();
    void look();
  });
  await once(server.listen(pathOf(`${prefix}/${process.pid}/${self}`)), 'listening').catch(() => {});
  // Their figures suffer too, so they are made to look again.
  for (const name of await look())
    connect(pathOf(name))
      .on('error', () => {})
      .resume();
  return () => void server.close();
}
