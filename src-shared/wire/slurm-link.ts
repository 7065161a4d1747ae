// Between a leader and the keeper that srun starts on each node. Every connection is TLS whose pre-shared
// key is the run's token: each end proves to the other that it has the token, which never crosses the wire.
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';

export const LINK_TLS = {
  minVersion: 'TLSv1.2',
  maxVersion: 'TLSv1.2',
  ciphers: 'ECDHE-PSK-CHACHA20-POLY1305:ECDHE-PSK-AES256-CBC-SHA384',
} as const;

/** It reaches the keepers on srun's standard input, so that it is in no command line, environment or file. */
export interface SlurmJob {
  port: number;
  /** In hex. */
  token: string;
  /** Gzipped, in base64, like the addons. */
  agent: string;
  /** The best first. `platform` is as in `linux-x64`. */
  addons: { platform: string; content: string }[];
}

/** The name that a connection gives in its handshake: a keeper's own, or the one for an agent's gRPC. */
export const nodeIdentity = (node: string): string => `node ${node}`;
export const agentIdentity = (id: number): string => `agent ${id}`;

/** Begins a line of srun's output that says why a node cannot take part. The node's name and the reason follow. */
export const NODE_FAILURE = 'verbslab-node-failure';

export type KeeperOrder =
  | { type: 'start'; id: number; env: Readonly<Record<string, string>> }
  | { type: 'kill'; id: number }
  | { type: 'ping'; graceMs: number };

export type KeeperNews =
  | { type: 'pong' }
  | { type: 'log'; id: number; text: string }
  | { type: 'exit'; id: number; status: number | null; signal: string | null };

/** Lines of JSON, both ways. Returns the way to send. */
export function talkOver<Sent, Heard>(link: Duplex, onMessage: (message: Heard) => void): (message: Sent) => void {
  createInterface({ input: link })
    .on('error', () => {})
    .on('line', (line) => {
      let message: Heard;
      try {
        message = JSON.parse(line) as Heard;
      } catch {
        // The other end died in the middle of it.
        return void link.destroy();
      }
      onMessage(message);
    });
  return (message) => {
    if (link.writable) link.write(`${JSON.stringify(message)}\n`);
  };
}
