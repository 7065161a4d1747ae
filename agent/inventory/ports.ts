// What sysfs adds to an active port: its P_Keys, the members of its bond, and whose network namespace it is in.
import { sumOf } from '../../src-shared/common/collections.ts';
import type { Adapter, BondMember, NetworkInterface, Pkey, Port } from '../../src-shared/model/hosts/inventory.ts';
import { isLinkLocal } from '../../src-shared/rdma/choice/addresses.ts';
import type { HostFiles } from './host-files.ts';
import { isNamesake } from './interfaces.ts';

/** Each entry costs a call to the firmware, and subnet managers fill a table from its start. */
const PKEYS_AT_ONCE = 8;

async function readPkeys(files: HostFiles, folder: string, { pkeyCount }: Port): Promise<Pkey[] | undefined> {
  const pkeys: Pkey[] = [];
  for (let from = 0; from < pkeyCount; from += PKEYS_AT_ONCE) {
    const block = await Promise.all(
      Array.from({ length: PKEYS_AT_ONCE }, async (_, offset) => {
        const index = from + offset;
        return { index, key: Number(await files.text(`${folder}/pkeys/${index}`)) };
      }),
    );
    const filled = block.filter(({ key }) => key & 0x7fff);
    if (filled.length === 0) break;
    pkeys.push(...filled);
  }
  return pkeys.length > 0 ? pkeys : undefined;
}

async function readBond(files: HostFiles, adapterName: string, master: string): Promise<Partial<Port>> {
  const [slaves, active] = await Promise.all(
    ['slaves', 'active_slave'].map((file) => files.text(`/sys/class/net/${master}/bonding/${file}`)),
  );
  const found = (slaves?.split(' ') ?? []).map(async (name): Promise<BondMember[]> => {
    // Unless the adapter itself joins its ports, each member has an RDMA device of its own.
    const owners = await files.list(`/sys/class/net/${name}/device/infiniband`);
    if (owners.length > 0 && !owners.includes(adapterName)) return [];
    const isUp = (await files.text(`/sys/class/net/${name}/bonding_slave/mii_status`)) !== 'down';
    const megabits = isUp ? await files.number(`/sys/class/net/${name}/speed`) : undefined;
    const state = !isUp ? 'down' : active === undefined || active === name ? 'active' : 'standby';
    return [{ name, state, rateGbps: megabits && megabits / 1000 }];
  });
  const bondMembers = (await Promise.all(found)).flat();
  if (bondMembers.length === 0) return {};
  const carrying = bondMembers.filter(({ state }) => state === 'active');
  const rateGbps = sumOf(carrying, (member) => member.rateGbps ?? Number.NaN);
  return { bondMembers, ...(rateGbps > 0 && { rateGbps }) };
}

/** Leaves out the GIDs of other network namespaces, and what was read from interfaces that only share their names. */
async function inOwnNamespace(
  files: HostFiles,
  folder: string,
  { adapter, port }: { adapter: Adapter; port: Port },
  addressed: readonly NetworkInterface[],
): Promise<Port> {
  const routable = port.gids.filter(({ raw }) => !isLinkLocal(raw));
  const own = routable.filter(
    ({ interfaceName, address }) => interfaceName === undefined || !isNamesake(interfaceName, address, addressed),
  );
  const isVeth = async (): Promise<boolean> => {
    const read = (file: string) => files.number(`/sys/class/net/${port.interfaceName}/${file}`);
    return (await read('iflink')) !== (await read('ifindex'));
  };
  // With no address to go by: the interface of real hardware is never one end of a pair.
  const isShared =
    routable.length > 0 ? own.length < routable.length : adapter.driver !== undefined && (await isVeth());
  if (!isShared) return port;
  const rest = { ...port, interfaceName: own[0]?.interfaceName, rateGbps: await files.number(`${folder}/rate`) };
  return own.length > 0 ? { ...rest, gids: own } : { ...rest, gids: [], inOtherNamespace: true };
}

async function withDetails(
  files: HostFiles,
  adapter: Adapter,
  listed: Port,
  addressed: readonly NetworkInterface[],
): Promise<Port> {
  if (listed.state !== 'active') return listed;
  const adapterFolder = `/sys/class/infiniband/${adapter.name}`;
  const folder = `${adapterFolder}/ports/${listed.number}`;
  const counterFolders = [`${folder}/counters`, `${folder}/hw_counters`, `${adapterFolder}/hw_counters`];
  const hasCounters = (await Promise.all(counterFolders.map((path) => files.allows(path)))).includes(true);
  const lacksCounters = !hasCounters && (await files.allows(`${folder}/state`)) ? true : undefined;
  if (listed.linkLayer === 'infiniband')
    return { ...listed, lacksCounters, pkeys: await readPkeys(files, folder, listed) };
  const port = await inOwnNamespace(files, folder, { adapter, port: listed }, addressed);
  const [bond, classes] = await Promise.all([
    port.interfaceName === undefined ? {} : readBond(files, adapter.name, port.interfaceName),
    // NVIDIA's OFED can put one traffic class on every QP.
    files.text(`${adapterFolder}/tc/${port.number}/traffic_class`),
  ]);
  const forced = /^Global tclass=(\d+)/m.exec(classes ?? '')?.[1];
  return { ...port, ...bond, lacksCounters, forcedTrafficClass: forced === undefined ? undefined : Number(forced) };
}

export async function withPortDetails(
  files: HostFiles,
  adapter: Adapter,
  addressed: readonly NetworkInterface[],
): Promise<Adapter> {
  return {
    ...adapter,
    ports: await Promise.all(adapter.ports.map((port) => withDetails(files, adapter, port, addressed))),
  };
}
