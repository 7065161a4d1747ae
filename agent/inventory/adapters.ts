// Joins the verbs library's view of the adapters with what sysfs adds.
import { constants } from 'node:fs';
import { basename } from 'node:path';
import { byName } from '../../src-shared/common/many-hosts.ts';
import type {
  Adapter,
  Gid,
  NetworkInterface,
  Obstacle,
  Port,
  PortGid,
  UnlistedAdapter,
} from '../../src-shared/model/hosts/inventory.ts';
import { formatAddress, parseAddress } from '../../src-shared/rdma/choice/addresses.ts';
import type { ListedAdapter, ListedPort } from '../addon-devices.ts';
import type { HostFiles } from './host-files.ts';
import { readPcie, readPciId } from './pcie.ts';

const ADAPTERS = '/sys/class/infiniband';
const ROCE_TYPES: Record<string, Gid['type']> = { 'IB/RoCE v1': 'roce-v1', 'RoCE v2': 'roce-v2' };
const SPEED_CODES = { sdr: 1, ndr: 128 };
const NDR_LANE_GBPS = 100;

async function readGids(
  files: HostFiles,
  folder: string,
  port: Pick<ListedPort, 'gids' | 'linkLayer'>,
  interfaces: readonly NetworkInterface[],
): Promise<PortGid[]> {
  // An empty slot reads as zeros, with or without the default prefix.
  const filled = port.gids.filter(({ raw }) => !/^(fe80|0000)0{28}$/.test(raw));
  return Promise.all(
    filled.map(async ({ index, raw, type }): Promise<PortGid> => {
      const gid = { index, raw, address: formatAddress(raw) };
      if (port.linkLayer === 'infiniband') return { ...gid, type: 'ib' };
      const [interfaceName, typeName] = await Promise.all([
        files.text(`${folder}/gid_attrs/ndevs/${index}`),
        type === 'unknown' ? files.text(`${folder}/gid_attrs/types/${index}`) : undefined,
      ]);
      const prefixLength = interfaces
        .filter(({ name }) => interfaceName === undefined || name === interfaceName)
        .flatMap(({ addresses }) => addresses)
        .find(({ address }) => parseAddress(address) === raw)?.prefixLength;
      return { ...gid, type: ROCE_TYPES[typeName ?? ''] ?? type, interfaceName, prefixLength };
    }),
  );
}

/** For a port with no GID that names it: IPoIB, or Ethernet that is down. */
async function findInterface(files: HostFiles, adapterFolder: string, portNumber: number): Promise<string | undefined> {
  for (const name of (await files.list(`${adapterFolder}/device/net`)).sort(byName)) {
    if ((await files.number(`/sys/class/net/${name}/dev_port`)) === portNumber - 1) return name;
  }
  return files.text(`${adapterFolder}/parent`);
}

/** `stated` is such as "100 Gb/sec (4X EDR)". A kernel writes SDR for any speed that is newer than itself. */
function infinibandRate(stated: string, speedCode: number): Pick<Port, 'rateGbps' | 'rateName'> {
  const lanes = /\((\d+)X(?: SDR)?\)/.exec(stated)?.[1];
  if (lanes === undefined || speedCode === SPEED_CODES.sdr) {
    return { rateGbps: Number.parseFloat(stated) || undefined, rateName: /\((.+)\)/.exec(stated)?.[1] };
  }
  return speedCode === SPEED_CODES.ndr ? { rateGbps: Number(lanes) * NDR_LANE_GBPS, rateName: `${lanes}X NDR` } : {};
}

async function readPort(
  files: HostFiles,
  adapterFolder: string,
  { speedCode, ...listed }: ListedPort,
  interfaces: readonly NetworkInterface[],
): Promise<Port> {
  const folder = `${adapterFolder}/ports/${listed.number}`;
  const [gids, physicalState, rate = ''] = await Promise.all([
    readGids(files, folder, listed, interfaces),
    files.text(`${folder}/phys_state`),
    files.text(`${folder}/rate`),
  ]);
  const interfaceName = gids[0]?.interfaceName ?? (await findInterface(files, adapterFolder, listed.number));
  const port = { ...listed, gids, physicalState: physicalState?.replace(/^\d+: /, ''), interfaceName };
  // The kernel makes up a rate for a port that is down.
  if (listed.state === 'down') return port;
  if (listed.linkLayer === 'infiniband') return { ...port, ...infinibandRate(rate, speedCode) };
  // On Ethernet the port's figure is the nearest InfiniBand rate, misses a bond's other links, and is made up
  // for a software adapter.
  const megabits = interfaceName && (await files.number(`/sys/class/net/${interfaceName}/speed`));
  if (megabits) return { ...port, rateGbps: megabits / 1000 };
  return (await files.allows(`${adapterFolder}/parent`))
    ? port
    : { ...port, rateGbps: Number.parseFloat(rate) || undefined };
}

function asIwarp(port: Port, interfaces: readonly NetworkInterface[]): Port {
  const { interfaceName } = port;
  const addresses = interfaces.find(({ name }) => name === interfaceName)?.addresses ?? [];
  const gids = addresses.flatMap(({ address, prefixLength }): PortGid | [] => {
    const raw = parseAddress(address);
    return raw ? { index: 0, raw, address, type: 'iwarp', interfaceName, prefixLength } : [];
  });
  return { ...port, gids };
}

async function readDriver(files: HostFiles, name: string): Promise<string | undefined> {
  const target = await files.linkTarget(`${ADAPTERS}/${name}/device/driver`);
  return target && basename(target);
}

async function accessObstacle(files: HostFiles, name: string): Promise<Obstacle | undefined> {
  for (const entry of await files.list('/sys/class/infiniband_verbs')) {
    if ((await files.text(`/sys/class/infiniband_verbs/${entry}/ibdev`)) !== name) continue;
    const file = `/dev/infiniband/${entry}`;
    if (await files.allows(file, constants.R_OK | constants.W_OK)) return undefined;
    const folderIsClosed =
      (await files.allows('/dev/infiniband')) && !(await files.allows('/dev/infiniband', constants.X_OK));
    return folderIsClosed || (await files.allows(file)) ? 'no-permission' : 'no-device-file';
  }
  return (await files.allows(`${ADAPTERS}/${name}`)) ? 'no-uverbs' : undefined;
}

/** Adapters that no setting would make usable. Node types 5 to 7 are usNIC's two and "unspecified". */
function unsupported(driver: string | undefined, nodeType = ''): Obstacle | undefined {
  if (driver === 'efa') return 'efa';
  return /^[5-7]:/.test(nodeType) ? 'no-rc' : undefined;
}

/** The VPD is slow to read, so adapters that are faster than the NVLink bridges, or on Ethernet, are spared. */
async function managesNvlink(files: HostFiles, folder: string, ports: readonly Port[]): Promise<true | undefined> {
  if (ports.some(({ linkLayer, rateGbps = 0 }) => linkLayer === 'ethernet' || rateGbps > 200)) return undefined;
  return (await files.text(`${folder}/device/vpd`))?.includes('SW_MNG') || undefined;
}

export async function readAdapter(
  files: HostFiles,
  listed: ListedAdapter,
  interfaces: readonly NetworkInterface[],
): Promise<Adapter> {
  const folder = `${ADAPTERS}/${listed.name}`;
  const [ports, driver, board, pcie, numaNode, nodeType, obstacle] = await Promise.all([
    Promise.all(listed.ports.map((port) => readPort(files, folder, port, interfaces))),
    readDriver(files, listed.name),
    files.text(`${folder}/board_id`),
    readPcie(files, `${folder}/device`),
    files.number(`${folder}/device/numa_node`),
    files.text(`${folder}/node_type`),
    listed.error === undefined ? undefined : accessObstacle(files, listed.name),
  ]);
  return {
    ...listed,
    ports: nodeType?.endsWith('RNIC') ? ports.map((port) => asIwarp(port, interfaces)) : ports,
    driver,
    board,
    guid: await files.text(`${folder}/node_guid`),
    pcie,
    pciId: await readPciId(files, `${folder}/device`),
    numaNode,
    nearCoreList: numaNode === undefined ? undefined : await files.text(`${folder}/device/local_cpulist`),
    obstacle: unsupported(driver, nodeType) ?? obstacle,
    managesNvlink: await managesNvlink(files, folder, ports),
  };
}

export async function readUnlistedAdapters(
  files: HostFiles,
  listed: readonly ListedAdapter[],
  hasLibrary: boolean,
): Promise<UnlistedAdapter[]> {
  const names = (await files.list(ADAPTERS)).filter((name) => !listed.some((adapter) => adapter.name === name));
  const deviceOf = (name: string): Promise<string | undefined> => files.realPath(`${ADAPTERS}/${name}/device`);
  const listedDevices = names.length > 0 ? await Promise.all(listed.map(({ name }) => deviceOf(name))) : [];
  const found = names.sort(byName).map(async (name): Promise<UnlistedAdapter[]> => {
    const [driver, nodeType, device, access] = await Promise.all([
      readDriver(files, name),
      files.text(`${ADAPTERS}/${name}/node_type`),
      deviceOf(name),
      accessObstacle(files, name),
    ]);
    // ConnectX-8 has a second device for subnet management, which has no uverbs on purpose.
    if (access === 'no-uverbs' && (name.startsWith('smi') || (device && listedDevices.includes(device)))) return [];
    const obstacle = unsupported(driver, nodeType) ?? (hasLibrary ? (access ?? 'no-provider') : 'no-library');
    return [{ name, driver, obstacle }];
  });
  return (await Promise.all(found)).flat();
}
