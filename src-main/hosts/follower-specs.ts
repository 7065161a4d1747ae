// Which followers sit on which host, under which alias and with which settings. Pure.
import {
  type FabricNumber,
  fabricNumberRanges,
  type HostEntry,
  isSelection,
} from '../../src-shared/model/hosts/host-list.ts';
import { type FabricSettings, TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { FollowerSpec } from './launcher.ts';

/**
 * A flag replaces the host's own setting. A flag that changes the kind of device also drops what the list says
 * about the old one: an adapter's settings on `tcp`, and the one fabric address with a selection of adapters.
 */
export function fabricSettingsFor(host: HostEntry, flags: FabricSettings): FabricSettings {
  const numbers =
    flags.device === TCP_DEVICE
      ? []
      : [...(Object.keys(fabricNumberRanges) as FabricNumber[]), 'expectedGbps' as const];
  const address = isSelection(flags.device ?? host.device) ? undefined : host.fabricAddress;
  const own = [['device', host.device], ['address', address], ...numbers.map((name) => [name, host[name]])];
  return { ...(Object.fromEntries(own.filter(([, value]) => value !== undefined)) as FabricSettings), ...flags };
}

/** Undefined where only the host can tell. */
export function followerCountOf(host: HostEntry, flags: FabricSettings): number | undefined {
  return host.followers ?? (isSelection(fabricSettingsFor(host, flags).device) ? undefined : 1);
}

export interface Learned {
  /** Where the device is a selection. */
  adapters: readonly string[] | undefined;
  sshAddress: string | undefined;
}

export function followersOn(host: HostEntry, flags: FabricSettings, { adapters, sshAddress }: Learned): FollowerSpec[] {
  const settings = fabricSettingsFor(host, flags);
  if (settings.device === TCP_DEVICE && sshAddress) settings.address ??= sshAddress;
  const count = host.followers ?? (adapters?.length || 1);
  return Array.from({ length: count }, (_, index) => {
    const adapter = adapters?.[index % adapters.length];
    const place = adapters && count <= adapters.length ? adapter : index;
    return {
      alias: count === 1 ? host.name : `${host.name}/${place}`,
      host: host.name,
      ...(host.group !== undefined && { group: host.group }),
      // A selection that stands for nothing is kept, and the choice of ports then says why.
      settings: adapter ? { ...settings, device: adapter } : settings,
    };
  });
}
