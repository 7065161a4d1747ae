import { groupBy } from '../../../src-shared/common/collections.ts';
import { byName, isOnHost, listRanges, listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount, formatGbps } from '../../../src-shared/common/units.ts';
import type { Diagnosis, Difference, HostDiagnosis, PortPlace } from '../../../src-shared/model/hosts/diagnosis.ts';
import type { Adapter, Inventory, Port } from '../../../src-shared/model/hosts/inventory.ts';
import type { DiagnosisDigest, DigestTable, Remark } from '../../../src-shared/presentation/diagnosis-digest.ts';
import { GID_TYPE_NAMES } from '../../../src-shared/rdma/choice/candidates.ts';
import {
  interfaceNamed,
  isUsable,
  likenessOf,
  portName,
  tellFaults,
  tellsFault,
  unusableAdapters,
} from '../../../src-shared/rdma/choice/faults.ts';
import { describeKind } from '../../../src-shared/rdma/topology/topology.ts';
import { gpuPathRows, gpuProperties, gpuRows } from './gpus.ts';
import { adapterProperties, type Properties, portProperties, systemProperties } from './properties.ts';

/** Rows that differ only in their address are merged too. */
type Row = Properties & { address?: string };

type Shown = Pick<HostDiagnosis, 'host' | 'inventory' | 'followers'>;

/** Up to this many hosts and rows, each address gets a row of its own. */
const FEW_HOSTS = 4;
const FEW_ROWS = 24;

function nameHosts(hosts: readonly Shown[], names: readonly string[], most = 3): string {
  const named = new Set(names);
  const others = hosts.map(({ host }) => host).filter((host) => !named.has(host));
  if (named.size <= 2 || others.length >= Math.min(named.size, most)) return listSome([...named], most);
  return others.length === 0 ? `all ${named.size}` : `all but ${others.join(', ')}`;
}

/** `keyColumn` names the adapter. In a long table, adapters that are alike on the same hosts share a row too. */
function mergedTable<Host extends Shown>(
  title: string,
  hosts: readonly Host[],
  rowsOf: (host: Host) => Row[],
  keyColumn?: string,
): DigestTable {
  const rows = hosts.flatMap((host) => rowsOf(host).map((row) => ({ host: host.host, row })));
  const isLong = hosts.length > FEW_HOSTS || rows.length > FEW_ROWS;
  const without = (row: Row, columns: readonly string[]): string =>
    JSON.stringify(Object.entries(row).filter(([column]) => !columns.includes(column)));
  let merged = [...groupBy(rows, ({ row }) => without(row, isLong ? ['address', 'interface'] : [])).values()];
  if (keyColumn) merged.sort(([a], [b]) => byName(a.row[keyColumn] ?? '', b.row[keyColumn] ?? ''));
  const own = ['address', 'interface', 'rail', keyColumn ?? ''];
  if (merged.length > 4 && isLong) {
    const alike = groupBy(merged, (same) => `${without(same[0].row, own)} ${same.map(({ host }) => host).join()}`);
    merged = [...alike.values()].map(([first, ...rest]) => [...first, ...rest.flat()]);
  }
  const keys = [...new Set(rows.flatMap(({ row }) => Object.keys(row)))];
  const shown = keys.filter((key) => rows.some(({ row }) => row[key] !== undefined));
  const cells = merged.map((same) => {
    const cell = (key: string): string | null => {
      const values = [...new Set(same.flatMap(({ row }) => row[key] ?? []))];
      return (key === 'address' || key === 'interface' ? listSome(values, 2) : listRanges(values)) || null;
    };
    const names = same.map(({ host }) => host);
    return [nameHosts(hosts, names), ...shown.map(cell)];
  });
  return { title, columns: ['host', ...shown], rows: cells };
}

function portsOf({ adapters }: Inventory): { adapter: Adapter; port: Port }[] {
  return adapters.filter(isUsable).flatMap((adapter) => adapter.ports.map((port) => ({ adapter, port })));
}

function adapterRows({ inventory }: Shown): Row[] {
  return [
    ...inventory.adapters.filter(isUsable).map((adapter) => ({ adapter: adapter.name, ...adapterProperties(adapter) })),
    ...unusableAdapters(inventory).map(({ name, driver }) => ({ adapter: `${name} (unusable)`, driver })),
  ];
}

function portRows({ inventory }: Shown): Row[] {
  return portsOf(inventory).map(({ adapter, port }) => ({
    port: portName(adapter, port),
    interface: port.interfaceName,
    ...portProperties(port, interfaceNamed(inventory, port.interfaceName)),
  }));
}

function gidRows({ inventory }: Shown): Row[] {
  return portsOf(inventory).flatMap(({ adapter, port }) =>
    port.gids.map(({ index, type, address, prefixLength, interfaceName }) => ({
      port: portName(adapter, port),
      index: String(index),
      type: GID_TYPE_NAMES[type],
      interface: interfaceName,
      address: `${address}${prefixLength === undefined ? '' : `/${prefixLength}`}${port.lid ? ` (LID ${port.lid})` : ''}`,
    })),
  );
}

function choiceRows({ followers }: Shown): Row[] {
  return followers.flatMap(({ choice }) => {
    if (!choice) return [];
    const onTcp = choice.linkLayer === 'tcp';
    return {
      device: onTcp ? 'tcp (not RDMA)' : `${choice.device} port ${choice.ibPort}`,
      rail: choice.rail?.toString(),
      'GID index': onTcp ? undefined : String(choice.gidIndex),
      address: choice.address,
      MTU: String(choice.mtuBytes),
      'P_Key index': choice.pkeyIndex > 0 ? String(choice.pkeyIndex) : undefined,
      'expected rate': choice.expectedGbps === undefined ? undefined : formatGbps(choice.expectedGbps),
      'payload ceiling': choice.ceilingGbps === undefined ? undefined : formatGbps(choice.ceilingGbps),
    };
  });
}

function railTable({ hosts, rails }: Diagnosis): DigestTable {
  const places = hosts.flatMap(({ host, ports }) => ports.map((place) => ({ ...place, host })));
  const onRail = groupBy(places, ({ rail }) => rail);
  const rows = rails.flatMap(({ number, isCompute, linkLayer, rateGbps, subnets }) => {
    const ports = onRail.get(number) ?? [];
    const lacking = hosts.filter(({ missingRails }) => missingRails.includes(number)).map(({ host }) => host);
    if (ports.length + lacking.length === 0) return [];
    const hostsAt = (some: typeof ports): string =>
      nameHosts(
        hosts,
        some.map(({ host }) => host),
      );
    const [usual, ...odd] = [...groupBy(ports, nameOfPlace)].sort(([, a], [, b]) => b.length - a.length);
    const adapters = [...(usual ? [usual[0]] : []), ...odd.map(([name, same]) => `${name} on ${hostsAt(same)}`)];
    const row = [
      String(number),
      isCompute ? 'compute' : 'other',
      describeKind({ linkLayer, rateGbps: rateGbps ?? undefined }),
      listSome(adapters, 3) || null,
      ports.length > 0 ? hostsAt(ports) : 'none',
      subnets.length > 2 ? `${formatCount(subnets.length)} subnets` : subnets.join(', ') || 'link-local',
    ];
    return [row];
  });
  return { title: 'Rails', columns: ['rail', 'use', 'link', 'adapter', 'hosts', 'subnet'], rows };
}

function nameOfPlace({ device, ibPort }: PortPlace): string {
  return ibPort !== null && ibPort > 1 ? `${device} port ${ibPort}` : device;
}

/** Ports on other rails are in the table of rails. */
function passedOverRows({ ports }: HostDiagnosis): Row[] {
  const idle = ports.filter(({ rail }) => rail === null);
  return [...groupBy(idle, ({ passedOver }) => passedOver ?? undefined)].map(([why, same]) => ({
    port: listRanges(same.map(nameOfPlace).sort(byName)),
    why,
  }));
}

/** Where there are many, groups of one size share a row. */
function groupTable({ hosts }: Diagnosis): DigestTable {
  const groups = hosts.some(({ group }) => group !== null) ? [...groupBy(hosts, ({ group }) => group)] : [];
  const alike = groupBy(groups, ([group, same]) => (groups.length > FEW_ROWS && group !== null ? same.length : group));
  const rows = [...alike.values()].map((some) => [
    listRanges(some.map(([group]) => group ?? '(none)')),
    `${formatCount(some[0][1].length)}${some.length > 1 ? ' each' : ''}`,
    listRanges(some.flatMap(([, same]) => same.map(({ host }) => host))),
  ]);
  return { title: 'Groups', columns: ['group', 'hosts', 'names'], rows };
}

/** Leaves out a finding where a problem or warning has told it all, and tells one that several adapters share once. */
function untoldFindings(diagnosis: Diagnosis, severity: 'warning' | 'note'): Remark[] {
  const told = [...diagnosis.problems, ...diagnosis.warnings].filter(({ values }) => values?.faults);
  const found = diagnosis.hosts.flatMap(({ host, findings }) => {
    const said = told.filter((one) => isOnHost(one, host));
    const own = findings.filter((note) => note.severity === severity && !said.some((one) => tellsFault(one, note)));
    return [...groupBy(own, likenessOf).values()].map((same) => ({ ...same[0], message: tellFaults(same), host }));
  });
  return [...groupBy(found, ({ message, remedy }) => message + remedy).values()].map((same) => ({
    ...same[0],
    host: nameHosts(
      diagnosis.hosts,
      same.map(({ host }) => host),
      8,
    ),
  }));
}

export function inventoryTables(
  hosts: readonly Shown[],
  choicesTitle: string,
  topology: readonly DigestTable[] = [],
): DigestTable[] {
  const adapters = mergedTable('RDMA adapters', hosts, adapterRows, 'adapter');
  const withGpus = hosts.some(({ inventory }) => inventory.gpus) ? hosts : [];
  return [
    mergedTable('Hosts', hosts, ({ inventory }) => [systemProperties(inventory)]),
    adapters,
    mergedTable('Ports', hosts, portRows, 'port'),
    mergedTable('GIDs', hosts, gidRows, 'port'),
    mergedTable('GPUs', withGpus, ({ inventory }) => [gpuProperties(inventory)]),
    mergedTable("Each GPU's distance to each adapter", withGpus, gpuRows),
    mergedTable("Each adapter's way to its nearest GPU", withGpus, gpuPathRows, 'adapter'),
    ...topology,
    mergedTable(choicesTitle, hosts, choiceRows, 'device'),
  ].filter((table) => table.rows.length > 0 || (table === adapters && hosts.length > 0));
}

export function describeDifferences(differences: readonly Difference[]): DiagnosisDigest['differences'] {
  return differences.map(({ property, groups }) => ({
    property,
    groups: groups.map(({ value, hosts, odd }) => ({
      value,
      hosts: odd || hosts.length <= FEW_HOSTS ? listSome(hosts, 16) : counted(hosts.length, 'host'),
      odd,
    })),
  }));
}

export function digestOf(diagnosis: Diagnosis): DiagnosisDigest {
  const topology = [
    groupTable(diagnosis),
    railTable(diagnosis),
    mergedTable('On no rail', diagnosis.hosts, passedOverRows),
  ];
  return {
    tables: inventoryTables(diagnosis.hosts, 'A run would use', topology),
    differences: describeDifferences(diagnosis.differences),
    notes: untoldFindings(diagnosis, 'note'),
    warnings: [...diagnosis.warnings, ...untoldFindings(diagnosis, 'warning')],
    problems: diagnosis.problems,
    shortHosts: diagnosis.hosts.filter(({ missingRails }) => missingRails.length > 0).map(({ host }) => host),
  };
}
