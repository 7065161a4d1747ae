// The meaning of ssh_config(5): which values hold for a host. The library splits lines, but knows no Include.

import SSHConfig, { LineType } from 'ssh-config';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { at } from '../field-values.ts';
import { matchesPatterns } from './patterns.ts';

const MAX_INCLUDE_DEPTH = 16;
const MAX_INCLUDED_FILES = 10_000;

export interface Directive {
  /** In lower case. */
  keyword: string;
  words: string[];
  /** The rest of the line as it was written, for commands. */
  raw: string;
  place: string;
  /** For Include, each file's directives. */
  included: Directive[][];
}

/** The files that one argument of an Include stands for. */
export type IncludeReader = (pattern: string) => { path: string; text: string }[];

function wordsOf(line: string): string[] {
  try {
    const [parsed] = SSHConfig.parse(line);
    if (parsed?.type !== LineType.DIRECTIVE) return [];
    return Array.isArray(parsed.value) ? parsed.value.map(({ val }) => val) : [parsed.value];
  } catch {
    throw inputError(`${quotedName(line)} lacks a value or a closing quote.`);
  }
}

export function readDirectives(text: string, include: IncludeReader): Directive[] {
  let fileCount = 0;
  const read = (source: string, prefix: string, depth: number): Directive[] =>
    source.split(/\r\n|\r|\n/).flatMap((line, index) => {
      const [, word, raw = ''] = /^([^\s#=]+)\s*=?\s*(.*)$/.exec(line.trim()) ?? [];
      if (!word) return [];
      const keyword = word.toLowerCase();
      const place = `${prefix}line ${index + 1}`;
      const words = keyword.endsWith('command') ? [raw] : at(place, () => wordsOf(`${word} ${raw}`));
      const files = keyword === 'include' ? at(place, () => words.flatMap((pattern) => include(pattern))) : [];
      fileCount += files.length;
      if (depth > MAX_INCLUDE_DEPTH || fileCount > MAX_INCLUDED_FILES) {
        throw inputError(`${place}: Include nests too deeply.`, 'Does a file include itself?');
      }
      return [
        { keyword, words, raw, place, included: files.map((file) => read(file.text, `${file.path}, `, depth + 1)) },
      ];
    });
  return read(text, '', 0);
}

export interface HostQuery {
  alias: string;
  /** Given from outside, and so before any in the file. */
  user: string | undefined;
  localUser: string;
  /** Whether the command of a `Match exec` succeeds. */
  succeeds(command: string, soFar: HostValues): boolean;
}

/** Every directive that applies, by keyword and in order. Mostly only the first counts. */
export type HostValues = ReadonlyMap<string, readonly Directive[]>;

export function firstValue(values: HostValues, keyword: string): string | undefined {
  return values.get(keyword)?.[0]?.words[0];
}

export function hostnameOf(values: HostValues, alias: string): string {
  return firstValue(values, 'hostname')?.replace(/%([h%])/g, (_, token) => (token === 'h' ? alias : '%')) ?? alias;
}

export function valuesFor(directives: readonly Directive[], query: HostQuery): HostValues {
  const values = new Map<string, Directive[]>();
  let isFinalPass = false;
  let wantsFinalPass = false;

  const holds = (criterion: string, argument: string): boolean => {
    if (criterion === 'all') return true;
    if (criterion === 'final' || criterion === 'canonical') return isFinalPass;
    if (criterion === 'exec') return query.succeeds(argument, values);
    const subject = new Map([
      ['host', hostnameOf(values, query.alias)],
      ['originalhost', query.alias],
      ['user', query.user ?? firstValue(values, 'user') ?? query.localUser],
      ['localuser', query.localUser],
    ]).get(criterion);
    return subject !== undefined && matchesPatterns(argument.split(','), subject);
  };
  const matches = ([word, ...rest]: string[]): boolean => {
    if (word === undefined) return true;
    const criterion = word.replace(/^!/, '').toLowerCase();
    wantsFinalPass ||= criterion === 'final';
    const argument = ['all', 'final', 'canonical'].includes(criterion) ? '' : (rest.shift() ?? '');
    return holds(criterion, argument) !== word.startsWith('!') && matches(rest);
  };
  const walk = (file: readonly Directive[]): void => {
    let applies = true;
    for (const directive of file) {
      const { keyword, words, included } = directive;
      if (keyword === 'host')
        applies = matchesPatterns(words, isFinalPass ? hostnameOf(values, query.alias) : query.alias);
      else if (keyword === 'match') applies = matches(words);
      else if (applies && keyword === 'include') included.forEach(walk);
      // Whichever of these two comes first shuts out the other.
      else if (/^proxy(jump|command)$/.test(keyword) && (values.has('proxyjump') || values.has('proxycommand')))
        continue;
      else if (applies) values.set(keyword, [...(values.get(keyword) ?? []), directive]);
    }
  };

  walk(directives);
  isFinalPass = true;
  if (wantsFinalPass) walk(directives);
  return values;
}
