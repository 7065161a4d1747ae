// The checks on single values, shared by flags, imported files and the store. Each throws an 'input' ProblemError.

import { isIP, isIPv6 } from 'node:net';
import { quotedName } from '../../src-shared/common/many-hosts.ts';
import { readGbps, readNumber } from '../../src-shared/common/quantities.ts';
import { formatGbps } from '../../src-shared/common/units.ts';
import {
  ALL_DEVICES,
  COMPUTE_RAILS,
  EXPECTED_GBPS_RANGE,
  type FabricNumber,
  fabricNumberRanges,
  type HostEntry,
  type HostField,
  hostFieldNames,
  hostFields,
  isSelection,
  MAX_FOLLOWERS_PER_HOST,
} from '../../src-shared/model/hosts/host-list.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import { inputError, ProblemError } from '../../src-shared/model/problem.ts';
import { expandRange, splitOutside } from '../experiment/host-ranges.ts';

const MTUS_BYTES = [256, 512, 1024, 2048, 4096];

const DEVICE_FORMS =
  'Use a name such as mlx5_0, a list such as mlx5_0,mlx5_3 or mlx5_[0-7], ^mlx5_8 for all but that, or rails, all or tcp.';

const PORTS = [1, 65_535] as const;

/** Puts `place` before the message of a mistake. */
export function placed(place: string, error: unknown): unknown {
  return error instanceof ProblemError
    ? inputError(`${place}: ${error.message}`, undefined, error.problems[0].code)
    : error;
}

/** Runs `read`, and puts `place` before the message of a mistake that it finds. */
export function at<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw placed(place, error);
  }
}

export function wholeNumber(text: string, [least, most]: readonly [number, number]): number {
  // Spreadsheets write 22 as 22.0.
  const value = /^(\d+(\.00?)?|0x[\da-f]+)$/i.test(text) ? Number(text) : Number.NaN;
  if (value >= least && value <= most) return value;
  throw inputError(`${quotedName(text)} is not a whole number from ${least} to ${most}.`);
}

export function fabricNumber(name: FabricNumber, text: string): number {
  if (name === 'mtuBytes' && !MTUS_BYTES.includes(Number(text))) {
    throw inputError(`${quotedName(text)} is not an RDMA MTU.`, `Use one of ${MTUS_BYTES.join(', ')}.`);
  }
  return wholeNumber(text, fabricNumberRanges[name]);
}

/** A bare number is Gb/s. */
export function expectedRate(text: string): number {
  const [least, most] = EXPECTED_GBPS_RANGE;
  const gbps = readNumber(text) ?? readGbps(text.replace(/G$/, 'Gb/s')) ?? Number.NaN;
  if (gbps >= least && gbps <= most) return gbps;
  throw inputError(
    `${quotedName(text)} is not a rate from ${formatGbps(least)} to ${formatGbps(most)}.`,
    'Write it as 100Gb/s or 500Mb/s.',
  );
}

export function deviceName(text: string): string {
  if (/^\w[\w.-]{0,62}$/.test(text)) return text;
  throw inputError(`${quotedName(text)} is not a device's name.`, DEVICE_FORMS);
}

export interface DeviceSelection {
  /** Undefined where adapters are named. */
  takes: typeof ALL_DEVICES | typeof COMPUTE_RAILS | undefined;
  names: string[];
  excluded: string[];
}

/** `rails`, `mlx5_0,mlx5_3`, `mlx5_[0-7]`, `^mlx5_8` or `rails,^mlx5_3`. As in NCCL, a `^` covers all that follows it. */
export function deviceSelection(text: string): DeviceSelection {
  const [wanted = '', ...unwanted] = text.split('^');
  const namesIn = (part: string): string[] => {
    const patterns = splitOutside(part, /,/).map((pattern) => pattern.trim());
    return [...new Set(patterns.filter(Boolean).flatMap((pattern) => expandRange(pattern).map(deviceName)))];
  };
  const [names, excluded] = [namesIn(wanted), namesIn(unwanted.join(','))];
  const refuse = (why: string): never => {
    throw inputError(`${quotedName(text)} ${why}.`, DEVICE_FORMS);
  };
  if (names.length + excluded.length > MAX_FOLLOWERS_PER_HOST)
    refuse(`is more than ${MAX_FOLLOWERS_PER_HOST} adapters`);
  if (excluded.length === 0 && (names.length === 0 || unwanted.length > 0)) refuse('lacks the name of an adapter');
  if (/[^,\s]\^/.test(text)) refuse('needs a comma before "^"');
  const [first = ALL_DEVICES] = names;
  const takes = names.length <= 1 && (first === ALL_DEVICES || first === COMPUTE_RAILS) ? first : undefined;
  const word = [...(takes ? [] : names), ...excluded].find((name) => name === TCP_DEVICE || isSelection(name));
  if (word) refuse(`has "${word}" where the name of an adapter belongs`);
  if (!takes && names.every((name) => excluded.includes(name))) refuse('leaves out every adapter that it names');
  return { takes, names: takes ? [] : names, excluded };
}

/** One device, or a selection of several. */
export function deviceSetting(text: string): string {
  if (!isSelection(text)) return deviceName(text);
  deviceSelection(text);
  return text;
}

/** Names reach ProxyCommand's shell and known_hosts, so they are kept to what is harmless there. */
export function hostName(text: string): string {
  if (/^[\d.]+$/.test(text) && !isIP(text))
    throw inputError(`${quotedName(text)} is neither a host's name nor an IP address.`);
  if (/^\w[\w.+-]{0,252}$/.test(text) || isIPv6(text)) return text;
  throw inputError(
    `${quotedName(text)} is not a host's name.`,
    'A name has letters, digits, ".", "_", "+" and "-", and does not begin with "-", "+" or ".".',
  );
}

function userName(given: string): string {
  const text = given.normalize();
  if (/^[\p{L}\d_][\p{L}\d_.@+\\-]{0,255}$/u.test(text)) return text;
  throw inputError(`${quotedName(text)} is not a user's name.`);
}

function filePath(text: string): string {
  if (/^\P{Cc}{1,4096}$/u.test(text)) return text;
  throw inputError(`${quotedName(text)} is not a file's path.`);
}

export function isGroupName(text: string): boolean {
  return /^\P{Cc}{1,128}$/u.test(text) && text.trim() === text;
}

function groupName(text: string): string {
  if (isGroupName(text)) return text;
  throw inputError(`${quotedName(text)} is not a rack's or a leaf's name.`, 'Use up to 128 characters on one line.');
}

function ipAddress(text: string): string {
  if (isIP(text)) return text;
  throw inputError(`${quotedName(text)} is not an IP address.`);
}

export type Destination = Pick<HostEntry, 'name' | 'user' | 'port'>;

/** `[user@]host[:port]`. An IPv6 address needs brackets only before a port. */
export function destination(text: string): Destination {
  const bare = text.replace(/^ssh:\/\//, '');
  const userEnd = bare.lastIndexOf('@');
  const rest = bare.slice(userEnd + 1);
  const [, name = rest, port] = /^\[([^\]]*)\](?::(.*))?$/.exec(rest) ?? /^([^:]*):([^:]+)$/.exec(rest) ?? [];
  // Said without the text, which would show the password.
  if (bare.slice(0, Math.max(userEnd, 0)).includes(':'))
    throw inputError('A host list cannot hold a password.', 'It is asked for when it is needed.');
  return {
    name: hostName(name),
    ...(userEnd >= 0 && { user: userName(bare.slice(0, userEnd)) }),
    ...(port !== undefined && { port: at(`the port of ${name}`, () => wholeNumber(port, PORTS)) }),
  };
}

export function jumpHosts(text: string): Destination[] {
  return text.toLowerCase() === 'none' ? [] : text.split(',').map((hop) => destination(hop.trim()));
}

const readers: { [Field in HostField]: (text: string) => HostEntry[Field] } = {
  hostname: hostName,
  user: userName,
  port: (text) => wholeNumber(text, PORTS),
  identityFile: filePath,
  jump(text) {
    jumpHosts(text);
    return text;
  },
  sshConfig: filePath,
  followers: (text) => wholeNumber(text, [1, MAX_FOLLOWERS_PER_HOST]),
  fabricAddress: ipAddress,
  device: deviceSetting,
  ibPort: (text) => fabricNumber('ibPort', text),
  gidIndex: (text) => fabricNumber('gidIndex', text),
  mtuBytes: (text) => fabricNumber('mtuBytes', text),
  serviceLevel: (text) => fabricNumber('serviceLevel', text),
  pkeyIndex: (text) => fabricNumber('pkeyIndex', text),
  trafficClass: (text) => fabricNumber('trafficClass', text),
  expectedGbps: expectedRate,
  group: groupName,
};

export type HostSettings = Omit<HostEntry, 'name'>;

/** For a mistake that is shown at its field, and so need not name it. */
export function settingAtField(field: HostField, text: string): HostSettings {
  return { [field]: readers[field](text) };
}

export function hostSetting(field: HostField, text: string): HostSettings {
  return at(hostFields[field].key, () => settingAtField(field, text));
}

/** "GID index", `gid_index` and `gid-index` are all the same word. */
export function plainWord(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\d]/gu, '');
}

export function findField(key: string): HostField | undefined {
  const word = plainWord(key);
  return hostFieldNames.find((field) => word === plainWord(hostFields[field].key) || word === plainWord(field));
}

export function fieldNamed(key: string): HostField {
  const field = findField(key);
  if (field) return field;
  const keys = hostFieldNames.map((name) => hostFields[name].key);
  throw inputError(`${quotedName(key)} is not a host's setting.`, `The settings are ${keys.join(', ')}.`);
}
