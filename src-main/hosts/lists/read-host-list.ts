// The one way in for every format of host list. Pure: the caller brings the files.

import { formatCount } from '../../../src-shared/common/units.ts';
import { formats, hasFormat } from '../../../src-shared/model/formats.ts';
import {
  type HostListFormat,
  type HostListReading,
  MAX_HOST_LIST_LINES,
} from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import type { IncludeReader } from '../ssh/ssh-config.ts';
import { looksLikeAnsible, readAnsible } from './ansible.ts';
import { checkHosts } from './check-hosts.ts';
import { Collector, contentLines, type Line } from './collector.ts';
import { readPlain } from './plain.ts';
import { looksLikeSshConfig, readSshAliases } from './ssh-aliases.ts';
import { findHeader, type Header, readTable } from './table.ts';

export interface ReadOptions {
  /** Found from the text unless given. */
  format?: HostListFormat;
  /** Only this group of an Ansible inventory. */
  group?: string;
  /** For ssh_config: the file's absolute path, and the way to read what it includes. */
  path?: string;
  include?: IncludeReader;
}

/** Undoes what word processors, chat programs and Windows do to text. */
function tidied(text: string): string {
  return text
    .replace(/\r+\n|\r/g, '\n')
    .replace(/^```\w*$/gm, '')
    .replace(/[\ufeff\u200b-\u200f\u2060]|\cZ$/g, '')
    .replace(/[\u00a0\u2007\u202f\u3000]/g, ' ')
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\u2018\u2019]/g, "'");
}

function readJson(text: string): HostListReading {
  let list: { format?: unknown; hosts?: unknown } | null;
  try {
    list = JSON.parse(text) as typeof list;
  } catch (error) {
    throw inputError(`It is not valid JSON: ${messageOf(error)}.`);
  }
  // A list that a user's own script wrote need not say its format.
  if (!hasFormat('It', list, formats.hostList) && String(list?.format).startsWith('verbslab-'))
    throw inputError(`It is JSON, but not a ${formats.hostList.format} file with a version.`);
  if (!Array.isArray(list?.hosts) || list.hosts.length === 0)
    throw inputError('It is JSON, but has no array of "hosts".');
  return { hosts: checkHosts(list.hosts), format: 'json', notes: [] };
}

/** Undefined for plain names, which may be ranges or MPI's. */
function formatOf(lines: readonly Line[], header: Header | undefined): HostListFormat | undefined {
  if (lines.some((line) => /^(---|(all|hosts|children):)$/.test(line.text))) {
    throw inputError('It looks like YAML, which is not read.', "Use Ansible's INI form, or one host a line.");
  }
  if (header && header.knownTitles > 1 && header.separator !== ' ') return 'table';
  if (looksLikeSshConfig(lines)) return 'ssh-config';
  if (looksLikeAnsible(lines)) return 'ansible';
  if (!header) return undefined;
  // A host may well be called "server" or "node". Only the first line can be such a header, and "host" always is.
  const title = header.titles.join('');
  const isFirst = lines[0]?.place === `line ${header.lineIndex + 1}`;
  const isSure = header.knownTitles > 1 || /host|name|address/i.test(title);
  const hasRows = lines.at(-1)?.place !== `line ${header.lineIndex + 1}`;
  return isSure || (isFirst && hasRows && (header.titles.length > 1 || /^[A-Z]|s$/.test(title))) ? 'table' : undefined;
}

/** Throws an 'input' ProblemError that names the line, for what is wrong and for what is ambiguous. */
export function readHostList(source: string, options: ReadOptions = {}): HostListReading {
  if (source.includes('\0')) throw inputError('It is not text.', 'Save a spreadsheet as CSV first.');
  const text = tidied(source);
  // JSON is not read by the line, and a large list of our own has more lines than the limit.
  if ((options.format ?? 'json') === 'json' && options.group === undefined && text.trimStart().startsWith('{'))
    return readJson(text);
  if (text.split('\n', MAX_HOST_LIST_LINES + 2).length > MAX_HOST_LIST_LINES + 1)
    throw inputError(`It has more than ${formatCount(MAX_HOST_LIST_LINES)} lines, which is the limit.`);
  const lines = contentLines(text);
  const header = findHeader(text);
  const format = options.format ?? formatOf(lines, header);
  if (options.group !== undefined && format !== 'ansible') throw inputError('Only an Ansible inventory has groups.');
  const collector = new Collector();
  switch (format) {
    case 'json':
      return readJson(text);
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
    default:
      return collector.finish(readPlain(lines, collector, format));
  }
  return collector.finish(format);
}
