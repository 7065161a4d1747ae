// The one way in for every format of host list. Pure: the caller brings the files.

import { stripVTControlCharacters } from 'node:util';
import { formatCount } from '../../../src-shared/common/units.ts';
import {
  formatsWithGroups,
  type HostListFormat,
  type HostListReading,
  MAX_HOST_LIST_LINES,
} from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { decodeText } from '../../storage/decode-text.ts';
import type { IncludeReader } from '../ssh/ssh-config.ts';
import { looksLikeAnsible, readAnsible } from './ansible.ts';
import { Collector, contentLines, type Line } from './collector.ts';
import { looksLikeEtcHosts, readEtcHosts } from './etc-hosts.ts';
import { looksLikeGenders, readGenders } from './genders.ts';
import { readJson } from './json-lists.ts';
import { looksLikeKubectl, readKubectl } from './kubectl.ts';
import { readPlain } from './plain.ts';
import {
  looksLikeScontrol,
  looksLikeSinfo,
  looksLikeTopology,
  readScontrol,
  readSinfo,
  readTopology,
} from './slurm-lists.ts';
import { looksLikeSshConfig, readSshAliases } from './ssh-aliases.ts';
import { findHeader, type Header, readTable } from './table.ts';

const NOT_TEXT_REMEDY = 'Save a spreadsheet as CSV or .xlsx first, without a password.';

export interface ReadOptions {
  /** Found from the text unless given. */
  format?: HostListFormat;
  /** Only this Ansible group, Slurm partition or genders attribute. */
  group?: string;
  /** The file's absolute path, and for ssh_config the way to read what it includes. */
  path?: string;
  include?: IncludeReader;
}

/** Undoes what word processors, chat programs, terminals and Windows do to text. */
function tidied(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+\n|\r/g, '\n')
    .replace(/^```\w*$/gm, '')
    .replace(/[\ufeff\u200b-\u200f\u2060]|\cZ$/g, '')
    .replace(/[\u00a0\u2007\u202f\u3000]/g, ' ')
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\u2018\u2019]/g, "'");
}

function looksLikeYaml(lines: readonly Line[]): boolean {
  return lines.some(({ text }) => /^(---|(all|hosts|children):|[\w-]+:\s+(&\w+|(&\w+\s+)?\{.*))$/.test(text));
}

/** Undefined for plain names, which may be ranges or MPI's. */
function formatOf(lines: readonly Line[], header: Header | undefined, path = ''): HostListFormat | undefined {
  if (lines[0]?.text === '{') return 'json';
  if (looksLikeYaml(lines)) return 'ansible-yaml';
  if (looksLikeTopology(lines)) return 'topology';
  if (looksLikeScontrol(lines)) return 'scontrol';
  if (looksLikeSinfo(lines)) return 'sinfo';
  if (looksLikeKubectl(lines)) return 'kubectl';
  if (/[/\\]genders$/.test(path)) return 'genders';
  if (header && header.knownTitles > 1 && header.separator !== ' ') return 'table';
  if (looksLikeSshConfig(lines)) return 'ssh-config';
  if (looksLikeAnsible(lines)) return 'ansible';
  if (looksLikeEtcHosts(lines, header !== undefined)) return 'etc-hosts';
  if (looksLikeGenders(lines)) return 'genders';
  if (!header) return undefined;
  // A host may well be called "server" or "node". Only the first line can be such a header, and "host" always is.
  const title = header.titles.join('');
  const isFirst = lines[0]?.place === `line ${header.lineIndex + 1}`;
  const isSure = header.knownTitles > 1 || /host|name|address|device/i.test(title);
  const hasRows = lines.at(-1)?.place !== `line ${header.lineIndex + 1}`;
  return isSure || (isFirst && hasRows && (header.titles.length > 1 || /^[A-Z]|s$/.test(title))) ? 'table' : undefined;
}

/** Throws an 'input' ProblemError that names the line, for what is wrong and for what is ambiguous. */
export async function readHostList(source: string, options: ReadOptions = {}): Promise<HostListReading> {
  if (source.includes('\0')) throw inputError('It is not text.', NOT_TEXT_REMEDY);
  const text = tidied(source);
  // JSON is not read by the line, and a large list of our own has more lines than the limit.
  if ((options.format ?? 'json') === 'json' && options.group === undefined && text.trimStart().startsWith('{'))
    return readJson(text, undefined);
  if (text.split('\n', MAX_HOST_LIST_LINES + 2).length > MAX_HOST_LIST_LINES + 1)
    throw inputError(`It has more than ${formatCount(MAX_HOST_LIST_LINES)} lines, which is the limit.`);
  const lines = contentLines(text);
  const header = findHeader(text);
  const given = options.format === 'ansible' && looksLikeYaml(lines) ? 'ansible-yaml' : options.format;
  const format = given ?? formatOf(lines, header, options.path);
  if (options.group !== undefined && !(format && formatsWithGroups.includes(format)))
    throw inputError("Only an Ansible inventory, sinfo's output and a genders file have groups to choose from.");
  const collector = new Collector();
  switch (format) {
    case 'json':
    case 'cvs':
      return readJson(text, format);
    case 'xlsx':
      throw inputError('It is text, and not an .xlsx workbook.');
    case 'table':
      if (!header)
        throw inputError('It has no header.', 'Add a first row that names the columns, such as "host,user,port".');
      readTable(text, header, collector);
      break;
    case 'ssh-config':
      readSshAliases(text, collector, options);
      break;
    case 'ansible':
      readAnsible(lines, collector, options.group);
      break;
    case 'ansible-yaml':
      (await import('./ansible-yaml.ts')).readAnsibleYaml(text, collector, options.group);
      break;
    case 'sinfo':
      readSinfo(lines, collector, options.group);
      break;
    case 'scontrol':
      readScontrol(lines, collector);
      break;
    case 'topology':
      readTopology(lines, collector);
      break;
    case 'genders':
      readGenders(lines, collector, options.group);
      break;
    case 'etc-hosts':
      readEtcHosts(lines, collector);
      break;
    case 'kubectl':
      readKubectl(lines, collector);
      break;
    default:
      return collector.finish(readPlain(lines, collector, format));
  }
  return collector.finish(format);
}

/** A file's text, or that of a workbook's sheet. */
export async function hostFileText(bytes: Uint8Array): Promise<{ text: string; notes: string[]; isWorkbook: boolean }> {
  const isWorkbook = Buffer.from(bytes.subarray(0, 4)).toString('latin1') === 'PK\x03\x04';
  if (isWorkbook) return { ...(await (await import('./workbook.ts')).workbookText(bytes)), isWorkbook };
  const text = decodeText(bytes);
  if (text.includes('\0')) throw inputError('It is not text.', NOT_TEXT_REMEDY);
  return { text, notes: [], isWorkbook };
}

export async function readHostFile(bytes: Uint8Array, options: ReadOptions = {}): Promise<HostListReading> {
  const { text, notes, isWorkbook } = await hostFileText(bytes);
  if (!isWorkbook) return readHostList(text, options);
  const reading = await readHostList(text, {
    ...options,
    format: options.format === 'xlsx' ? undefined : options.format,
  });
  return { ...reading, format: 'xlsx', notes: [...notes, ...reading.notes] };
}
