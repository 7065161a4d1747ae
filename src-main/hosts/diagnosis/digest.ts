import { groupBy } from '../../../src-shared/common/collections.ts';
import { byName, isOnHost, listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatGbps } from '../../../src-shared/common/units.ts';
import type { Diagnosis, Difference, HostDiagnosis } from '../../../src-shared/model/hosts/diagnosis.ts';
import type { Adapter, Inventory, Port } from '../../../src-shared/model/hosts/inventory.ts';
import type { DiagnosisDigest, DigestTable, Remark } from '../../../src-shared/presentation/diagnosis-digest.ts';
import { GID_TYPE_NAMES } from '../../../src-shared/rdma/choice/candidates.ts';
import {
  interfaceNamed,
  isUsable,
  portName,
  tellsFault,
  unusableAdapters,
} from '../../../src-shared/rdma/choice/faults.ts';
import { adapterProperties, type Properties, portProperties, systemProperties } from './properties.ts';

/** Rows that differ only in their address are merged too. */
type Row = Properties & { address?: string };

/** Up to this many hosts, each address gets a row of its own. */
const FEW_HOSTS = 4;

function nameHosts(hosts: readonly HostDiagnosis[], names: readonly string[], most = 3): string {
  const named = new Set(names);
  const others = hosts.map(({ host }) => host).filter((host) => !named.has(host));
  if (named.size <= 2 || others.length >= Math.min(named.size, most)) return listSome([...named], most);
  return others.length === 0 ? `all ${named.size}` : `all but ${others.join(', ')}`;
}

function mergedTable(
  title: string,
  hosts: readonly HostDiagnosis[],
  rowsOf: (host: HostDiagnosis) => Row[],
  sortBy?: string,
): DigestTable {
  const rows = hosts.flatMap((host) => rowsOf(host).map((row) => ({ host: host.host, row })));
  const keyOf = (row: Row): string => JSON.stringify(hosts.length > FEW_HOSTS ? { ...row, address: '' } : row);
  const merged = [...groupBy(rows, ({ row }) => keyOf(row)).values()];
  if (sortBy) merged.sort(([a], [b]) => byName(a.row[sortBy] ?? '', b.row[sortBy] ?? ''));
  const keys = [...new Set(rows.flatMap(({ row }) => Object.keys(row)))];
  const shown = keys.filter((key) => rows.some(({ row }) => row[key] !== undefined));
  const cells = merged.map((same) => {
    const addresses = [...new Set(same.flatMap(({ row }) => row.address ?? []))];
    const row: Row = { ...same[0].row, address: listSome(addresses, 2) || undefined };
    const names = same.map(({ host }) => host);
    return [nameHosts(hosts, names), ...shown.map((key) => row[key] ?? null)];
  });
  return { title, columns: ['host', ...shown], rows: cells };
}

function portsOf({ adapters }: Inventory): { adapter: Adapter; port: Port }[] {
  return adapters.filter(isUsable).flatMap((adapter) => adapter.ports.map((port) => ({ adapter, port })));
}

function adapterRows({ inventory }: HostDiagnosis): Row[] {
  return [
    ...inventory.adapters.filter(isUsable).map((adapter) => ({ adapter: adapter.name, ...adapterProperties(adapter) })),
    ...unusableAdapters(inventory).map(({ name, driver }) => ({ adapter: `${name} (unusable)`, driver })),
  ];
}

function portRows({ inventory }: HostDiagnosis): Row[] {
  return portsOf(inventory).map(({ adapter, port }) => ({
    port: portName(adapter, port),
    interface: port.interfaceName,
    ...portProperties(port, interfaceNamed(inventory, port.interfaceName)),
  }));
}

function gidRows({ inventory }: HostDiagnosis): Row[] {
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

function choiceRows({ followers }: HostDiagnosis): Row[] {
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

/** Leaves out a finding where a problem or warning of the choice has told it all. */
function untoldFindings(diagnosis: Diagnosis, severity: 'warning' | 'note'): Remark[] {
  const found = diagnosis.hosts.flatMap(({ host, findings }) =>
    findings.filter((finding) => finding.severity === severity).map((finding) => ({ ...finding, host })),
  );
  const told = [...diagnosis.problems, ...diagnosis.warnings];
  const isTold = (finding: (typeof found)[number]): boolean =>
    told.some((one) => tellsFault(one, finding) && isOnHost(one, finding.host));
  return [...groupBy(found, ({ message, remedy }) => message + remedy).values()].flatMap((same) => {
    const byHost = groupBy(same, ({ host }) => host);
    if ([...byHost.values()].every((own) => own.some(isTold))) return [];
    return { ...same[0], host: nameHosts(diagnosis.hosts, [...byHost.keys()], 8) };
  });
}

export function inventoryTables(hosts: readonly HostDiagnosis[], choicesTitle: string): DigestTable[] {
  const adapters = mergedTable('RDMA adapters', hosts, adapterRows, 'adapter');
  return [
    mergedTable('Hosts', hosts, ({ inventory }) => [systemProperties(inventory)]),
    adapters,
    mergedTable('Ports', hosts, portRows, 'port'),
    mergedTable('GIDs', hosts, gidRows, 'port'),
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
  return {
    tables: inventoryTables(diagnosis.hosts, 'A run would use'),
    differences: describeDifferences(diagnosis.differences),
    notes: untoldFindings(diagnosis, 'note'),
    warnings: [...diagnosis.warnings, ...untoldFindings(diagnosis, 'warning')],
    problems: diagnosis.problems,
  };
}
