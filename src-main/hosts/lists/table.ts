// Spreadsheets, saved as text with any separator.

import { parse } from 'csv-parse/sync';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { type HostField, hostFields } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { splitOutside, tooManyHosts } from '../../experiment/host-ranges.ts';
import { at, findField, type HostSettings, hostSetting, plainWord } from '../field-values.ts';
import { type Collector, MAX_MENTIONS } from './collector.ts';
import { GROUP_WORDS, groupSetting, groupWordOf } from './host-groups.ts';

/** A space stands for columns that are lined up. */
const SEPARATORS = ['\t', ',', ';', '|', ' '];
const HEADER_WITHIN_LINES = 40;

const DEVICE_TITLE = /^device\W?(name)?$/i;
const ADAPTER =
  /^(mlx\d|mthca|rxe|siw|bnxt|ionic|irdma|efa|erdma|hfi|qib|qedr|mana|hns|cxgb|ro[ck]e|rdma|bond|(en[ops]|eth|nic|net|rail)\d|i[bw][\dp_]|(tcp|all|rails)$)|^\^/i;

type Meaning = HostField | 'name';

/** Titles other than the settings' own. */
const OTHER_TITLES: [RegExp, Meaning][] = [
  [/^(name|alias|(node|server|machine)(s|name)?|hosts?|nodelist)$/, 'name'],
  [
    /^(hostnames|fqdn|dnsname|ansiblehost|sshhost|(ssh|mgmt|management|host)?(ip|ipv4|ipaddr|ipaddress|address))$/,
    'hostname',
  ],
  [/^((ssh|ansible)?user(name)?|login)$/, 'user'],
  [/^(ssh|ansible)port$/, 'port'],
  [/^(ssh|private)?key(file)?$/, 'identityFile'],
  [/^(jumphost|proxyjump|bastion)$/, 'jump'],
  [/^(slots|followercount)$/, 'followers'],
  [/^(fabric|rdma|roce|ib)(ip|ipaddress|address)$/, 'fabricAddress'],
  [/^(adapter|hca|(rdma|ib)dev(ice)?)$/, 'device'],
];

function meaningOf(title: string): Meaning | undefined {
  const bare = title.replace(/\([^()]*\)\s*$/, '');
  if (groupWordOf(bare)) return 'group';
  if (DEVICE_TITLE.test(bare)) return 'device';
  return findField(bare) ?? OTHER_TITLES.find(([titles]) => titles.test(plainWord(bare)))?.[1];
}

interface Row {
  cells: string[];
  line: number;
}

function rowsOf(text: string, separator: string): Row[] {
  if (separator === ' ')
    return text.split('\n').map((line, index) => ({ cells: line.trim().split(/\s+/), line: index + 1 }));
  const options = {
    delimiter: separator,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    info: true,
  };
  const rows = parse(text, options) as unknown as { record: string[]; info: { lines: number } }[];
  return rows.map(({ record, info }) => ({
    cells: record.map((cell) =>
      cell
        .trim()
        .replace(/^=?"(.*)"$/, '$1')
        .replace(/^'/, ''),
    ),
    line: info.lines,
  }));
}

export interface Header {
  lineIndex: number;
  separator: string;
  titles: string[];
  knownTitles: number;
}

function headerAt(line: string, lineIndex: number, separator: string): Header | undefined {
  let titles: string[];
  try {
    titles = rowsOf(line, separator)[0]?.cells ?? [];
  } catch {
    return undefined;
  }
  // "ip=..." is a setting, and "Host list" a title above the table.
  const meanings = titles.map((title) =>
    title.includes('=') || (separator !== ' ' && titles.length === 1 && /[,;|\t]/.test(title))
      ? undefined
      : meaningOf(title),
  );
  // "Hosts of rack 4" is a title too.
  const isWhole = separator !== ' ' || meanings.every(Boolean);
  const knownTitles = meanings.filter((meaning) => meaning && (isWhole || meaning !== 'group')).length;
  if (separator === ' ' && (knownTitles < 2 || knownTitles < titles.length / 2)) return undefined;
  return meanings.includes('name') || meanings.includes('hostname') || titles.some((title) => DEVICE_TITLE.test(title))
    ? { lineIndex, separator, titles, knownTitles }
    : undefined;
}

/** The line near the top that has the most titles that we know, one of them for the hosts' names. */
export function findHeader(text: string): Header | undefined {
  const headers = text
    .split('\n', HEADER_WITHIN_LINES)
    .flatMap((line, index) =>
      line.length > 10_000 ? [] : SEPARATORS.flatMap((separator) => headerAt(line, index, separator) ?? []),
    );
  // Spaces part the columns only where nothing else does, since a title may be several words.
  const isSeparated = ({ lineIndex }: Header) =>
    headers.some((other) => other.lineIndex === lineIndex && other.separator !== ' ' && other.knownTitles > 1);
  return headers
    .filter((header) => header.separator !== ' ' || !isSeparated(header))
    .sort((a, b) => b.knownTitles - a.knownTitles || b.titles.length - a.titles.length)[0];
}

/** Asset sheets call a host a device. What the column holds tells that from an adapter. */
function deviceIsHost(meanings: readonly (Meaning | undefined)[], column: number, rows: readonly Row[]): boolean {
  const values = rows.flatMap(({ cells }) => cells[column] || []);
  if (column < 0 || meanings.includes('name') || values.some((value) => ADAPTER.test(value))) return false;
  const address = meanings.indexOf('hostname');
  const isEachOnce = new Set(values).size === values.length;
  return address < 0 || (isEachOnce && (column < address || values.length > 1));
}

/** Of the columns that could give the group, leaves one. */
function keepOneGroup(titles: readonly string[], meanings: (Meaning | undefined)[], collector: Collector): void {
  const firstOf = (word: string | undefined): number =>
    titles.findIndex((title, index) => meanings[index] === 'group' && groupWordOf(title) === word);
  const kept = [...GROUP_WORDS, undefined].map(firstOf).find((index) => index >= 0);
  if (kept === undefined) return;
  for (const index of meanings.keys()) if (meanings[index] === 'group' && index !== kept) meanings[index] = undefined;
  collector.note(`The column ${quotedName(titles[kept] ?? '')} gives each host its group.`);
}

/** Which column has which meaning. Of two columns for names, the first names the host and the second is its address. */
function columnsOf({ titles }: Header, rows: readonly Row[], collector: Collector): Map<Meaning, number> {
  const isAddress = (title: string): boolean => /ip|addr/i.test(title);
  const meanings = titles.map(meaningOf);
  keepOneGroup(titles, meanings, collector);
  const device = titles.findIndex((title) => DEVICE_TITLE.test(title));
  if (deviceIsHost(meanings, device, rows)) {
    meanings[device] = 'name';
    collector.note(`The column ${quotedName(titles[device] ?? '')} was taken as the hosts' names.`);
  } else if (device >= 0 && plainWord(titles[device] ?? '') !== 'device') meanings[device] = undefined;
  if (!meanings.includes('name') && !meanings.includes('hostname'))
    throw inputError('The column of devices holds adapters, and no column names the hosts.', 'Add one called "host".');
  if (!meanings.includes('name')) {
    const named = titles.findIndex((title, index) => meanings[index] === 'hostname' && !isAddress(title));
    meanings[named >= 0 ? named : meanings.indexOf('hostname')] = 'name';
  }
  const columns = new Map<Meaning, number>();
  titles.forEach((title, index) => {
    const meaning = meanings[index];
    const earlier = meaning && columns.get(meaning);
    if (earlier !== undefined) {
      const what = meaning === 'name' || meaning === undefined ? 'name' : hostFields[meaning].key;
      throw inputError(
        `The columns ${quotedName(titles[earlier] ?? '')} and ${quotedName(title)} could both be the ${what}.`,
        'Rename one of them.',
      );
    }
    if (meaning) columns.set(meaning, index);
    else if (title !== '') collector.note(`The column ${quotedName(title)} was left out.`);
    if (meaning === 'hostname' && isAddress(title)) {
      collector.note(
        `SSH connects to the column ${quotedName(title)}. If that is the RDMA address, call it "fabric address".`,
      );
    }
  });
  return columns;
}

export function readTable(text: string, header: Header, collector: Collector): void {
  const { lineIndex, separator, titles } = header;
  const lines = text.split('\n');
  if (lines.slice(0, lineIndex).some((line) => /^(?!sep=)[^#]*\w/.test(line))) {
    collector.note(`Line ${lineIndex + 1} was taken as the header, and what is above it was left out.`);
  }
  const body = lines.map((line, index) =>
    index <= lineIndex || /^"?\s*#/.test(line) || /^[\s|:+=-]*$/.test(line) ? '' : line,
  );
  if (body.filter(Boolean).length > MAX_MENTIONS) throw tooManyHosts();
  let rows: Row[];
  try {
    rows = rowsOf(body.join('\n'), separator);
  } catch (error) {
    throw inputError(`${messageOf(error)}.`);
  }
  const columns = at(`line ${lineIndex + 1}`, () => columnsOf(header, rows, collector));
  for (const { cells, line } of rows) {
    const cell = (meaning: Meaning): string =>
      (cells[columns.get(meaning) ?? -1] ?? '').replace(/^(-|n\/a|#n\/a|null)$/i, '');
    const isHeaderAgain = cells.every((one, index) => one === titles[index]);
    if (isHeaderAgain || cells.every((one) => one === '')) continue;
    at(`line ${line}`, () => {
      if (cells.slice(titles.length).some(Boolean) || (separator === ' ' && cells.length < titles.length)) {
        throw inputError(
          `It has ${cells.length} cells, and the header has ${titles.length}.`,
          'Put quotes around a cell that holds the separator.',
        );
      }
      const pattern = cell('name') || cell('hostname');
      if (pattern === '' || /^(total|sum)s?:?$/i.test(pattern))
        return collector.note(`Line ${line} names no host, and was left out.`);
      const settings: HostSettings = {};
      for (const meaning of columns.keys()) {
        if (meaning === 'group') Object.assign(settings, groupSetting(cell(meaning), collector));
        else if (meaning !== 'name' && cell(meaning) !== '')
          Object.assign(settings, hostSetting(meaning, cell(meaning)));
      }
      for (const one of splitOutside(pattern, /,/)) collector.addRange(one.trim(), settings);
    });
  }
}
