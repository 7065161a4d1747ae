// Quorums that are started by hand: how their connections are secured, and what a follower is told.
import { readFileSync } from 'node:fs';
import { ChannelCredentials, ServerCredentials } from '@grpc/grpc-js';
import type { FabricSettings } from '../model/hosts/inventory.ts';
import { inputError, messageOf } from '../model/problem.ts';

export type Security =
  | { mode: 'insecure' }
  /** Plain text, on loopback only. */
  | { mode: 'local' }
  /** With an authority, each side also checks the other's certificate against it. */
  | { mode: 'ssl'; certificateFile: string; keyFile: string; authorityFile?: string };

export interface FollowerOptions {
  /** host:port. */
  leaderAddress: string;
  /** The name or address by which peers reach this follower. By default, the one that faces the leader. */
  host?: string;
  port: number;
  alias: string;
  security: Security;
  settings: FabricSettings;
  /** How many times max_op_size a VerbsMarks initiator may span. */
  foreignSlots: number;
  ignoreOutstanding: boolean;
}

export function joinHostPort(host: string, port: number): string {
  return `${host.includes(':') && !host.startsWith('[') ? `[${host}]` : host}:${port}`;
}

export function hostOf(address: string): string {
  return address.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1');
}

function readPem(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw inputError(`Could not read ${path}: ${messageOf(error)}`);
  }
}

export function serverCredentials(security: Security): ServerCredentials {
  if (security.mode !== 'ssl') return ServerCredentials.createInsecure();
  const pair = { cert_chain: readPem(security.certificateFile), private_key: readPem(security.keyFile) };
  const authority = security.authorityFile ? readPem(security.authorityFile) : null;
  return ServerCredentials.createSsl(authority, [pair], authority !== null);
}

export function clientCredentials(security: Security): ChannelCredentials {
  if (security.mode !== 'ssl') return ChannelCredentials.createInsecure();
  const authority = security.authorityFile ? readPem(security.authorityFile) : null;
  return ChannelCredentials.createSsl(authority, readPem(security.keyFile), readPem(security.certificateFile));
}
