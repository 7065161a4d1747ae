// A diagnosis for the terminal. Hosts that are alike share a row, so that 64 take little more room than one.
import type { Diagnosis, HostDiagnosis } from '../../../proto/diagnosis.ts';
import { GID_TYPE_NAMES } from '../../../proto/fabric/candidates.ts';
import { interfaceNamed, isUsable, portName, unusableAdapters } from '../../../proto/fabric/faults.ts';
import { byName, groupBy, listSome } from '../../../proto/fabric/groups.ts';
import type { Adapter, Inventory, Port } from '../../../proto/inventory.ts';
import type { Problem } from '../../../proto/problem.ts';
import { counted, formatGbps } from '../../../proto/units.ts';
import type { Properties } from '../../hosts/diagnosis/properties.ts';
import { adapterProperties, portProperties, systemProperties } from '../../hosts/diagnosis/properties.ts';
import type { Paint, Style } from './terminal-text.ts';
import { printable, table, wrap } from './terminal-text.ts';

/** Rows that differ only in their address are merged too. */
type Row = Properties & { address?: string };

/** Up to this many hosts, each address gets a row of its own. */
const FEW_HOSTS = 4;

interface Page {
  hosts: readonly HostDiagnosis[];
  paint: Paint;
  width: number;
}

function nameHosts(page: Page, names: readonly string[], most = 3): string {
  const named = new Set(names);
  const others = page.hosts.map(({ host }) => host).filter((host) => !named.has(host));
  if (named.size <= 2 || others.length >= Math.min(named.size, most)) return listSome([...named], most);
  return others.length === 0 ? `all ${named.size}` : `all but ${others.join(', ')}`;
}

function section({ paint }: Page, title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [paint('bold', title), ...lines.map((line) => `  ${line}`), ''];
}

function mergedTable(page: Page, rowsOf: (host: HostDiagnosis) => Row[], sortBy?: string): string[] {
  const rows = page.hosts.flatMap((host) => rowsOf(host).map((row) => ({ host: host.host, row })));
  if (rows.length === 0) return [];
  const keyOf = (row: Row): string => JSON.stringify(page.hosts.length > FEW_HOSTS ? { ...row, address: '' } : row);
  const merged = [...groupBy(rows, ({ row }) => keyOf(row)).values()];
  if (sortBy) merged.sort(([a], [b]) => byName(a.row[sortBy] ?? '', b.row[sortBy] ?? ''));
  const titles = [...new Set(rows.flatMap(({ row }) => Object.keys(row)))];
  const cells = merged.map((same) => {
    const addresses = [...new Set(same.flatMap(({ row }) => row.address ?? []))];
    const row: Row = { ...same[0].row, address: listSome(addresses, 2) || undefined };
    const hosts = nameHosts(
      page,
      same.map(({ host }) => host),
    );
    return [hosts, ...titles.map((title) => row[title] ?? null)];
  });
  return table(
    ['host', ...titles].map((title) => ({ title })),
    cells,
    page.paint,
  );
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
      'payload ceiling': choice.ceilingGbps === undefined ? undefined : formatGbps(choice.ceilingGbps),
    };
  });
}

function paragraph({ width }: Page, text: string, indent = ''): string[] {
  return wrap(printable(text), width - 4).map((line, index) => (index === 0 ? indent : '  ') + line);
}

function differenceLines(page: Page, { differences }: Diagnosis): string[] {
  return differences.flatMap(({ property, groups }) => {
    const parts = groups.map(({ value, hosts, odd }) =>
      odd || hosts.length <= FEW_HOSTS
        ? `${value} on ${listSome(hosts, 16)}`
        : `${value} on ${counted(hosts.length, 'host')}`,
    );
    return paragraph(page, `${property}: ${parts.join('; ')}`);
  });
}

function problemLines(page: Page, problems: readonly Omit<Problem, 'kind'>[], style?: Style): string[] {
  return problems.flatMap(({ host, message, remedy }) => [
    ...paragraph(page, host ? `${host}: ${message}` : message).map((line) => page.paint(style, line)),
    ...(remedy ? paragraph(page, remedy, '  ') : []),
  ]);
}

/** Leaves out a finding where a problem or warning of the choice has told it all. */
function untoldFindings(page: Page, diagnosis: Diagnosis, severity: 'warning' | 'note'): Omit<Problem, 'kind'>[] {
  const found = page.hosts.flatMap(({ host, findings }) =>
    findings.filter((finding) => finding.severity === severity).map((finding) => ({ ...finding, host })),
  );
  const told = [...diagnosis.problems, ...diagnosis.warnings];
  return [...groupBy(found, ({ message, remedy }) => message + remedy).values()].flatMap((same) => {
    const hosts = [...new Set(same.map(({ host }) => host))];
    const isTold = told.some(({ host, message }) => host === listSome(hosts) && message.includes(same[0].message));
    return isTold ? [] : { ...same[0], host: nameHosts(page, hosts, 8) };
  });
}

function verdict({ paint }: Page, { hosts, problems }: Diagnosis, warningCount: number): string {
  const inspected = `${counted(hosts.length, 'host')} inspected`;
  if (problems.length > 0)
    return paint('red', `${inspected}: ${counted(problems.length, 'problem')} would stop a run.`);
  const warned = warningCount > 0 ? `, with ${counted(warningCount, 'warning')}` : '';
  return `${paint('green', `${inspected}: nothing found that would stop a run${warned}.`)} No traffic was sent.`;
}

export function formatDiagnosis(diagnosis: Diagnosis, paint: Paint, width: number): string {
  const page = { hosts: diagnosis.hosts, paint, width };
  const warnings = [...diagnosis.warnings, ...untoldFindings(page, diagnosis, 'warning')];
  const adapters = mergedTable(page, adapterRows, 'adapter');
  return [
    ...section(
      page,
      'Hosts',
      mergedTable(page, ({ inventory }) => [systemProperties(inventory)]),
    ),
    ...section(page, 'RDMA adapters', adapters.length > 0 || page.hosts.length === 0 ? adapters : ['None.']),
    ...section(page, 'Ports', mergedTable(page, portRows, 'port')),
    ...section(page, 'GIDs', mergedTable(page, gidRows, 'port')),
    ...section(page, 'A run would use', mergedTable(page, choiceRows, 'device')),
    ...section(page, 'Where the hosts differ', differenceLines(page, diagnosis)),
    ...section(page, 'Notes', problemLines(page, untoldFindings(page, diagnosis, 'note'))),
    ...section(page, 'Warnings', problemLines(page, warnings, 'yellow')),
    ...section(page, 'Problems', problemLines(page, diagnosis.problems, 'red')),
    verdict(page, diagnosis, warnings.length),
    '',
  ].join('\n');
}
