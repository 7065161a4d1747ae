// Ranges as Slurm, pdsh, ClusterShell and Ansible write them: gpu[01-04,09], n[0-6/2], n[01:16:2], n[a:f].

import { isIPv6 } from 'node:net';
import { sumOf } from '../../src-shared/common/collections.ts';
import { quotedName } from '../../src-shared/common/many-hosts.ts';
import { formatCount } from '../../src-shared/common/units.ts';
import { MAX_HOSTS } from '../../src-shared/model/hosts/host-list.ts';
import { inputError, type ProblemError } from '../../src-shared/model/problem.ts';

const MAX_NAME_LENGTH = 600;
const MAX_BRACKETS = 16;

/** Counted before it is expanded. */
interface Series {
  count: number;
  at(index: number): string;
}

export function tooManyHosts(): ProblemError {
  return inputError(`That is more than ${formatCount(MAX_HOSTS)} hosts, the most that a list can have.`);
}

function only(text: string): Series {
  return { count: 1, at: () => text };
}

function seriesOf(text: string): Series {
  if (/^(\d+|[a-z])$/i.test(text)) return only(text);
  const [, first, last, step = '1'] = /^(\d+|[a-z])\s*[-:]\s*(\d+|[a-z])(?:[/:](\d+))?$/i.exec(text) ?? [];
  const kindOf = (end: string): number => [/\d/, /[a-z]/].findIndex((kind) => kind.test(end));
  if (first === undefined || last === undefined || kindOf(first) !== kindOf(last) || Number(step) === 0) {
    throw inputError(
      `${quotedName(`[${text}]`)} is not a range.`,
      'Write it like [1-8], [01-16,20], [0-6/2] or [a:f].',
    );
  }
  const isNumber = /\d/.test(first);
  const [from, to] = isNumber ? [Number(first), Number(last)] : [first.charCodeAt(0), last.charCodeAt(0)];
  if (!Number.isSafeInteger(to)) throw tooManyHosts();
  if (from > to) throw inputError(`The range ${quotedName(`[${text}]`)} runs backwards.`);
  if (/^0\d/.test(last) && last.length !== first.length) {
    throw inputError(
      `The ends of ${quotedName(`[${text}]`)} are padded differently.`,
      'Give both the same number of digits.',
    );
  }
  const width = first.startsWith('0') ? first.length : 0;
  return {
    count: Math.floor((to - from) / Number(step)) + 1,
    at(index) {
      const value = from + index * Number(step);
      return isNumber ? String(value).padStart(width, '0') : String.fromCharCode(value);
    },
  };
}

/** Every name that one pattern stands for, with the last brackets counting fastest. At most `room` of them. */
export function expandRange(pattern: string, room: number = MAX_HOSTS): string[] {
  const pieces = pattern.split(/(\[[^[\]]*\])/).map((piece, index): Series[] => {
    if (index % 2 === 0 && /[[\]]/.test(piece))
      throw inputError(`The brackets of ${quotedName(pattern)} do not pair up.`);
    const inside = piece.slice(1, -1);
    return index % 2 === 0 || isIPv6(inside) ? [only(piece)] : inside.split(',').map((item) => seriesOf(item.trim()));
  });
  const total = pieces.reduce((product, piece) => product * sumOf(piece, ({ count }) => count), 1);
  if (total > room) throw tooManyHosts();
  const longest = pieces.reduce(
    (sum, piece) => sum + piece.reduce((most, series) => Math.max(most, series.at(series.count - 1).length), 0),
    0,
  );
  if (longest > MAX_NAME_LENGTH || pieces.length > 2 * MAX_BRACKETS + 1)
    throw inputError(`${quotedName(pattern)} is too long for a host's name.`);
  return pieces.reduce(
    (names, piece) => {
      const endings = piece.flatMap((series) => Array.from({ length: series.count }, (_, index) => series.at(index)));
      return names.flatMap((name) => endings.map((ending) => name + ending));
    },
    [''],
  );
}

/** `gpu01-gpu04` and `10.0.0.1-4`, written with brackets. `gpu01-04` is left alone, since hosts have such names. */
export function dashedRange(pattern: string): string | undefined {
  if (pattern.length > MAX_NAME_LENGTH || !pattern.includes('-') || pattern.includes('[')) return undefined;
  const [, user = '', names = '', port = ''] = /^(.*@)?([^:]*)(:\d+)?$/.exec(pattern) ?? [];
  const [, stem, first, ending, last] =
    /^(.*\D)(\d+)(|\D.*)-\1(\d+)\3$/.exec(names) ?? /^((?:\d+\.){3})(\d+)()-(\d+)$/.exec(names) ?? [];
  return Number(first) < Number(last) ? `${user}${stem}[${first}-${last}]${ending}${port}` : undefined;
}

/** Splits at separators that are outside brackets and quotes, and takes the quotes off. */
export function splitOutside(text: string, separators: RegExp): string[] {
  const words = [''];
  let closer: string | undefined;
  for (const character of text) {
    const isQuote =
      closer === undefined ? character === '"' || character === "'" : character === closer && closer !== ']';
    if (closer === undefined && separators.test(character)) words.push('');
    else if (!isQuote) words[words.length - 1] += character;
    if (character === closer) closer = undefined;
    else if (closer === undefined && (isQuote || character === '[')) closer = isQuote ? character : ']';
  }
  if (closer !== undefined && closer !== ']') throw inputError(`${quotedName(text)} lacks a closing quote.`);
  return words.filter((word) => word !== '');
}
