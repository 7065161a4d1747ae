// Names and ranges, with `setting=value` after them. MPI's host files are nearly the same.

import { isIP } from 'node:net';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostListFormat } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { splitOutside } from '../../experiment/host-ranges.ts';
import { at, fieldNamed, type HostSettings, hostSetting } from '../field-values.ts';
import type { Collector, Line } from './collector.ts';
import { groupAt, groupWordIn, groupWordOf, type Whereabouts, whereabouts } from './host-groups.ts';

const MOST_LIKELY_COUNT = 512;
const WITH_NUMBER = /^([^:]+):(\d+)$/;
const SLOTS = /^(slots|cpu|count)$/i;
const MPI_ONLY = /^(max[-_]slots|ifhn|binding)$/i;

interface Row extends Line {
  patterns: string[];
  assignments: [string, string][];
}

function rowOf(line: Line): Row {
  const words = splitOutside(line.text.replace(/ ?= ?/g, '='), /\s/);
  const assignments = words.filter((word) => word.includes('=')).map((word) => word.split(/=(.*)/) as [string, string]);
  const patterns = words.filter((word) => !word.includes('=')).flatMap((word) => splitOutside(word, /[,;]/));
  return { ...line, patterns, assignments };
}

const shapeOf = (pattern: string): string => (isIP(pattern) ? 'address' : /\d/.test(pattern) ? 'numbered' : 'word');
const stemOf = (pattern: string): string => pattern.replace(/[\d[].*/, '');

/** A spreadsheet's row has tabs between cells that are unlike. With other separators, more is needed to be sure. */
function isTableRow({ patterns, text }: Row): boolean {
  if (patterns.length < 2 || patterns.some((pattern) => pattern.includes('['))) return false;
  const shapes = new Set(patterns.map(shapeOf));
  const racks = patterns.filter(groupWordIn).length;
  if (racks > 0 && racks < patterns.length) return true;
  const areAllUnlike = new Set(patterns.map(stemOf)).size === patterns.length;
  // Models and racks are written in capitals, as in "gpu01 H100".
  const isCaseMixed = areAllUnlike && new Set(patterns.map((pattern) => /[A-Z]/.test(pattern))).size > 1;
  const isLong = patterns.length > 2;
  return text.includes('\t')
    ? shapes.size > 1 || isCaseMixed || (isLong && areAllUnlike && shapes.has('numbered'))
    : shapes.size > 2 || (isLong && isCaseMixed);
}

/** A column of models or roles says the same of several hosts. */
function hasColumnOfAttributes(rows: readonly Row[]): boolean {
  const stems = new Set(rows.map(({ patterns }) => stemOf(patterns[0] ?? '')));
  const seconds = rows.map(({ patterns }) => patterns[1]);
  return seconds.every((one) => one !== undefined && !stems.has(stemOf(one))) && new Set(seconds).size < rows.length;
}

/** A title, or a row of a table that has no header, would otherwise become several hosts. */
function checkAllAreHosts(row: Row, isAlone: boolean, inTable: boolean, collector: Collector): void {
  const { patterns, text } = row;
  const shapes = new Set(patterns.map(shapeOf));
  const hasRange = patterns.some((pattern) => pattern.includes('['));
  const isMixed = patterns.length > 1 && (shapes.size > 1 || shapes.has('word'));
  if (inTable || isTableRow(row) || (isMixed && !isAlone && !hasRange)) {
    throw inputError(
      `${quotedName(text)} could be several hosts, a title, or a row of a table.`,
      'Give a table a header such as "host,user,port", begin a title with #, or choose the format "ranges".',
    );
  }
  if (shapes.size > 1 && (!hasRange || /\s/.test(text)))
    collector.noteHost('Every word was taken as a host', quotedName(text));
}

/** On the command line, only tabs tell of a row that was pasted. */
export function refusePastedRow(line: Line): void {
  if (line.text.includes('\t') && isTableRow(rowOf(line))) {
    throw inputError(
      `${quotedName(line.text)} looks like a row of a table.`,
      'Give the name alone, or a file that has the header too.',
    );
  }
}

function numbersAreCounts(rows: readonly Row[]): boolean {
  const numbered = rows.flatMap(({ patterns }) => patterns.filter((pattern) => WITH_NUMBER.test(pattern)));
  const couldBeCount = (pattern: string): boolean => {
    const number = Number(WITH_NUMBER.exec(pattern)?.[2]);
    return number !== 22 && number <= MOST_LIKELY_COUNT && !pattern.includes('@');
  };
  return numbered.length > 0 && numbered.every(couldBeCount);
}

function settingsOf(row: Row, collector: Collector): HostSettings {
  const settings: HostSettings = {};
  const place: Whereabouts = {};
  for (const [key, value] of row.assignments) {
    if (SLOTS.test(key)) collector.note(`${key}=N was taken as the host's number of followers.`);
    if (MPI_ONLY.test(key)) collector.note(`${key} is MPI's own, and was left out.`);
    else if (groupWordOf(key)) Object.assign(place, whereabouts(key, value));
    else Object.assign(settings, hostSetting(SLOTS.test(key) ? 'followers' : fieldNamed(key), value));
  }
  return settings.group === undefined ? { ...settings, ...groupAt(place, collector) } : settings;
}

/** With no `format`, the text decides whether `n1:8` is a count or a port. */
export function readPlain(
  lines: readonly Line[],
  collector: Collector,
  format: 'ranges' | 'mpi' | undefined,
): HostListFormat {
  const rows = lines.map((line) => at(line.place, () => rowOf(line)));
  const asCounts = format ? format === 'mpi' : numbersAreCounts(rows);
  const example = rows.flatMap(({ patterns }) => patterns).find((pattern) => WITH_NUMBER.test(pattern));
  if (example && !format) {
    collector.note(
      asCounts
        ? `In ${quotedName(example)} the number was taken as a count of followers, as in MPICH. For a port, choose the format "ranges".`
        : `In ${quotedName(example)} the number was taken as the SSH port. For a count of followers, choose the format "mpi".`,
    );
  }
  const inTable = hasColumnOfAttributes(rows);
  for (const row of rows) {
    at(row.place, () => {
      if (row.patterns.length === 0 && row.assignments.length > 0)
        throw inputError(`${quotedName(row.text)} names no host.`);
      if (!format) checkAllAreHosts(row, rows.length === 1, inTable, collector);
      const settings = settingsOf(row, collector);
      for (const pattern of row.patterns) {
        const [, name, count] = (asCounts && WITH_NUMBER.exec(pattern)) || [];
        collector.addRange(name ?? pattern, { ...settings, ...(count && hostSetting('followers', count)) });
      }
    });
  }
  const hasSlots = rows.some(({ assignments }) => assignments.some(([key]) => SLOTS.test(key)));
  return format ?? (asCounts || hasSlots ? 'mpi' : 'ranges');
}
