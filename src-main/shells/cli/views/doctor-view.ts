// A diagnosis for the terminal.

import { listRanges } from '../../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import { absentHostsOf } from '../../../../src-shared/model/absent-hosts.ts';
import type { Diagnosis } from '../../../../src-shared/model/hosts/diagnosis.ts';
import type { DiagnosisDigest, DigestTable, Remark } from '../../../../src-shared/presentation/diagnosis-digest.ts';
import { describeShortHosts } from '../../../../src-shared/presentation/diagnosis-digest.ts';
import { digestOf } from '../../../hosts/diagnosis/digest.ts';
import type { Paint, Style } from './terminal-text.ts';
import { printable, table, wrap } from './terminal-text.ts';

interface Page {
  paint: Paint;
  width: number;
}

function section({ paint }: Page, title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [paint('bold', title), ...lines.map((line) => `  ${line}`), ''];
}

function tableLines({ paint }: Page, { columns, rows }: DigestTable): string[] {
  const headings = columns.map((title) => ({ title }));
  return rows.length > 0 ? table(headings, rows, paint) : ['None.'];
}

function paragraph({ width }: Page, text: string, indent = ''): string[] {
  return wrap(printable(text), width - 4).map((line, index) => (index === 0 ? indent : '  ') + line);
}

function differenceLines(page: Page, { differences }: DiagnosisDigest): string[] {
  return differences.flatMap(({ property, groups }) =>
    paragraph(page, `${property}: ${groups.map(({ value, hosts }) => `${value} on ${hosts}`).join('; ')}`),
  );
}

function problemLines(page: Page, problems: readonly Remark[], style?: Style): string[] {
  return problems.flatMap(({ host, message, remedy }) => [
    ...paragraph(page, host ? `${host}: ${message}` : message).map((line) => page.paint(style, line)),
    ...(remedy ? paragraph(page, remedy, '  ') : []),
  ]);
}

function verdict({ paint }: Page, { hosts, problems, warnings }: Diagnosis, digest: DiagnosisDigest): string {
  const absent = listRanges(absentHostsOf({ warnings }));
  const inspected = `${counted(hosts.length, 'host')} inspected${absent && `, leaving out ${absent}`}`;
  const short = describeShortHosts(digest);
  const say = (style: Style, text: string): string => paint(style, printable(`${inspected}: ${text}. ${short}`.trim()));
  if (problems.length > 0) return say('red', `${counted(problems.length, 'problem')} would stop a run`);
  const warned = digest.warnings.length > 0 ? `, with ${counted(digest.warnings.length, 'warning')}` : '';
  return `${say(short ? 'yellow' : 'green', `nothing found that would stop a run${warned}`)} No traffic was sent.`;
}

export function formatDiagnosis(diagnosis: Diagnosis, paint: Paint, width: number): string {
  const page = { paint, width };
  const digest = digestOf(diagnosis);
  return [
    ...digest.tables.flatMap((one) => section(page, one.title, tableLines(page, one))),
    ...section(page, 'Where the hosts differ', differenceLines(page, digest)),
    ...section(page, 'Notes', problemLines(page, digest.notes)),
    ...section(page, 'Warnings', problemLines(page, digest.warnings, 'yellow')),
    ...section(page, 'Problems', problemLines(page, digest.problems, 'red')),
    verdict(page, diagnosis, digest),
    '',
  ].join('\n');
}
