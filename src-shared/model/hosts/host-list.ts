// Host lists, as they are stored, edited and shown.
import type { FabricSettings } from './inventory.ts';

/** As a device's name: a follower for each active adapter that leads to other hosts. */
export const ALL_DEVICES = 'all';
/** As a device's name: a follower on each compute rail. */
export const COMPUTE_RAILS = 'rails';

/** Whether the device stands for several adapters: `all`, `rails`, a list, a range or an exclusion. */
export function isSelection(device: string | undefined): boolean {
  return device === ALL_DEVICES || device === COMPUTE_RAILS || /[,[^]/.test(device ?? '');
}

/** The fabric settings that are numbers, and what verbs allows for each. */
export const fabricNumberRanges = {
  ibPort: [1, 255],
  gidIndex: [0, 255],
  mtuBytes: [256, 4096],
  serviceLevel: [0, 15],
  pkeyIndex: [0, 65_535],
  trafficClass: [0, 255],
} as const satisfies Partial<Record<keyof FabricSettings, readonly [number, number]>>;

export type FabricNumber = keyof typeof fabricNumberRanges;

export const EXPECTED_GBPS_RANGE = [0.001, 100_000] as const;

export const MAX_HOSTS = 100_000;
export const MAX_HOST_LIST_LINES = 1_000_000;
export const MAX_FOLLOWERS_PER_HOST = 1024;

/** One host. What it leaves out comes from ssh_config, or is chosen for the user. Flags replace what it sets. */
export interface HostEntry extends Partial<Record<FabricNumber, number>> {
  /** Unique in its list. SSH connects to it, unless there is a `hostname`. */
  name: string;
  hostname?: string;
  user?: string;
  port?: number;
  identityFile?: string;
  /** As ProxyJump: `[user@]host[:port]`, several with commas, or `none`. */
  jump?: string;
  /** The ssh_config file that it was imported from, where `name` is an alias. */
  sshConfig?: string;
  /** One unless given, or one for each adapter where the device stands for several. */
  followers?: number;
  /** Its IP address on the fabric. */
  fabricAddress?: string;
  device?: string;
  /** The rate that its ports are held to, in Gb/s. */
  expectedGbps?: number;
  /** Its rack or leaf switch. */
  group?: string;
}

export type HostField = Exclude<keyof HostEntry, 'name'>;

/** Each field's name in files and on the command line, and its title for people, in the order shown. */
export const hostFields = {
  hostname: { key: 'hostname', title: 'Hostname' },
  user: { key: 'user', title: 'User' },
  port: { key: 'port', title: 'Port' },
  identityFile: { key: 'identity', title: 'Identity' },
  jump: { key: 'jump', title: 'Jump' },
  sshConfig: { key: 'ssh-config', title: 'SSH config' },
  followers: { key: 'followers', title: 'Followers' },
  fabricAddress: { key: 'fabric-address', title: 'Fabric address' },
  device: { key: 'device', title: 'Device' },
  ibPort: { key: 'ib-port', title: 'IB port' },
  gidIndex: { key: 'gid-index', title: 'GID index' },
  mtuBytes: { key: 'mtu', title: 'MTU' },
  serviceLevel: { key: 'service-level', title: 'Service level' },
  pkeyIndex: { key: 'pkey-index', title: 'Pkey index' },
  trafficClass: { key: 'traffic-class', title: 'Traffic class' },
  expectedGbps: { key: 'expected-rate', title: 'Expected rate' },
  group: { key: 'group', title: 'Group' },
} as const satisfies Record<HostField, { key: string; title: string }>;

export const hostFieldNames = Object.keys(hostFields) as HostField[];

export interface HostList {
  name: string;
  hosts: HostEntry[];
}

/** A saved list at a glance. One that cannot be read has a `problem`, and no count. */
export interface HostListSummary {
  name: string;
  hostCount?: number;
  problem?: string;
}

export const hostListFormats = [
  'ranges',
  'mpi',
  'ansible',
  'ssh-config',
  'table',
  'json',
  'ansible-yaml',
  'sinfo',
  'scontrol',
  'topology',
  'genders',
  'etc-hosts',
  'kubectl',
  'cvs',
  'xlsx',
] as const;

export type HostListFormat = (typeof hostListFormats)[number];

/** The formats from which one group can be chosen: an Ansible group, a partition or an attribute. */
export const formatsWithGroups: readonly HostListFormat[] = ['ansible', 'ansible-yaml', 'sinfo', 'genders'];

/** What was made of a text. `notes` tell of each guess, and of what was left out. */
export interface HostListReading {
  hosts: HostEntry[];
  format: HostListFormat;
  notes: string[];
}
