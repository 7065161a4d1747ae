// How a host's settings are laid out and explained.
import { type HostEntry, type HostField, hostFields } from '../../../src-shared/model/hosts/host-list.ts';

export type Setting = HostField | 'name';

export const settingLooks: Record<HostField, { widthPx: number; hint: string; unset?: string }> = {
  hostname: { widthPx: 130, hint: 'Where SSH connects, if not to the name' },
  user: { widthPx: 84, hint: 'The account to log in to' },
  port: { widthPx: 64, hint: "The SSH server's port" },
  identityFile: { widthPx: 160, hint: 'A private key, such as ~/.ssh/lab' },
  jump: { widthPx: 140, hint: 'user@bastion:22, or none' },
  sshConfig: { widthPx: 130, hint: 'Read in place of ~/.ssh/config' },
  followers: { widthPx: 84, hint: 'How many run on the host' },
  fabricAddress: { widthPx: 124, hint: 'Picks the adapter and GID' },
  device: { widthPx: 92, hint: 'mlx5_0, all, or tcp' },
  ibPort: { widthPx: 64, hint: "The adapter's port, from 1" },
  gidIndex: { widthPx: 84, hint: "In the port's GID table" },
  mtuBytes: { widthPx: 62, hint: '256 to 4096 bytes' },
  serviceLevel: { widthPx: 104, hint: '0 to 15' },
  pkeyIndex: { widthPx: 92, hint: "In the port's partition table" },
  trafficClass: { widthPx: 98, hint: "0 to 255, replacing the config's" },
  expectedGbps: { widthPx: 112, hint: "Gb/s, if held below the link's rate" },
  group: { widthPx: 84, hint: 'Its rack or leaf switch', unset: 'none' },
};

export const settingGroups = {
  ssh: {
    title: 'SSH',
    fields: ['hostname', 'user', 'port', 'identityFile', 'jump', 'sshConfig'],
    unset: 'from ssh_config',
  },
  fabric: {
    title: 'Fabric',
    fields: [
      'followers',
      'fabricAddress',
      'device',
      'ibPort',
      'gidIndex',
      'mtuBytes',
      'serviceLevel',
      'pkeyIndex',
      'trafficClass',
      'expectedGbps',
      'group',
    ],
    unset: 'automatic',
  },
} satisfies Record<string, { title: string; fields: HostField[]; unset: string }>;

export type SettingGroup = keyof typeof settingGroups;

export function titleOf(setting: Setting): string {
  return setting === 'name' ? 'Name' : hostFields[setting].title;
}

export function textOf(host: HostEntry, setting: Setting): string {
  return host[setting]?.toString() ?? '';
}

export function trackOf(field: HostField): string {
  const { widthPx } = settingLooks[field];
  return `minmax(${widthPx}px, ${widthPx}fr)`;
}
