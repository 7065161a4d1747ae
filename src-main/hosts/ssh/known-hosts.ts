// The known_hosts format of sshd(8). Pure.
import { createHash, createHmac, randomBytes } from 'node:crypto';
import { matchesPatterns } from './patterns.ts';

export interface KnownHost {
  marker: 'revoked' | 'cert-authority' | undefined;
  /** Patterns with commas between, or one hashed name. */
  names: string;
  key: Buffer;
  file: string;
  line: number;
}

export type KeyStatus = { is: 'known' | 'unknown' } | { is: 'changed' | 'revoked'; entry: KnownHost };

/** The type that a key in wire format begins with, or '' if it is no key. */
export function keyTypeOf(key: Buffer): string {
  const end = key.length >= 4 ? 4 + key.readUInt32BE(0) : Number.POSITIVE_INFINITY;
  return end < key.length ? key.toString('latin1', 4, end) : '';
}

export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

export function knownHostsName(hostname: string, port: number): string {
  return (port === 22 ? hostname : `[${hostname}]:${port}`).toLowerCase();
}

/** Lines that make no sense are passed over, as OpenSSH does. */
export function readKnownHosts(text: string, file: string): KnownHost[] {
  return text.split(/\r\n|\r|\n/).flatMap((content, index) => {
    const words = content.trim().split(/\s+/);
    const marker = words[0]?.startsWith('@') ? words.shift()?.slice(1) : undefined;
    const [names, keyType, encoded] = words;
    if (!names || names.startsWith('#') || !encoded) return [];
    if (marker !== undefined && marker !== 'revoked' && marker !== 'cert-authority') return [];
    const key = Buffer.from(encoded, 'base64');
    return keyTypeOf(key) === keyType ? [{ marker, names, key, file, line: index + 1 }] : [];
  });
}

function hashedName(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

export function entriesFor(entries: readonly KnownHost[], name: string): KnownHost[] {
  return entries.filter(({ names }) =>
    names.startsWith('|')
      ? names === hashedName(name, Buffer.from(names.split('|')[2] ?? '', 'base64'))
      : matchesPatterns(names.split(','), name),
  );
}

/** `entries` are those for one host. A key of another type counts as changed, or an impostor would offer that. */
export function judgeKey(entries: readonly KnownHost[], key: Buffer): KeyStatus {
  const revoked = entries.find((entry) => entry.marker === 'revoked' && entry.key.equals(key));
  if (revoked) return { is: 'revoked', entry: revoked };
  const plain = entries.filter(({ marker }) => marker === undefined);
  if (plain.some((entry) => entry.key.equals(key))) return { is: 'known' };
  const entry = plain.find((other) => keyTypeOf(other.key) === keyTypeOf(key)) ?? plain[0];
  return entry ? { is: 'changed', entry } : { is: 'unknown' };
}

export function knownHostsLine(name: string, key: Buffer, hashed: boolean): string {
  return `${hashed ? hashedName(name, randomBytes(20)) : name} ${keyTypeOf(key)} ${key.toString('base64')}\n`;
}
