// Saying one thing about many hosts once.

import type { Problem } from '../model/problem.ts';
import { groupBy } from './collections.ts';

/** Puts mlx5_2 before mlx5_10. */
export function byName(a: string, b: string): number {
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, '0'));
  return a === b ? 0 : padded(a) < padded(b) ? -1 : 1;
}

/** "a, b, c and 61 more". */
export function listSome(names: readonly string[], most = 4): string {
  if (names.length <= most) return names.join(', ');
  return `${names.slice(0, most - 1).join(', ')} and ${names.length - most + 1} more`;
}

/** "mlx5_[0-3,8], smi0": names that differ in one number share brackets, as in a host list. */
export function listRanges(names: readonly string[], most = 8): string {
  const split = names.map((name) => {
    const [, before = name, digits = '', after = ''] = /^(.*?)(\d+)(\D*| port \d+)$/.exec(name) ?? [];
    return { name, before, digits, after };
  });
  const parts = [...groupBy(split, ({ before, after }) => `${before}\n${after}`).values()].map((same) => {
    const [{ name, before, after }] = same;
    if (same.length === 1) return name;
    const numbers = same.map(({ digits }) => digits).sort(byName);
    const follows = (index: number): boolean => Number(numbers[index]) === Number(numbers[index - 1]) + 1;
    const runs = numbers.map((digits, index) =>
      follows(index) ? (follows(index + 1) ? '' : `-${digits}`) : `,${digits}`,
    );
    const list = runs.join('').slice(1);
    return before + after === '' ? list : `${before}[${list}]${after}`;
  });
  return listSome(parts, most);
}

/** "4096 on a, b; 1024 on c", the commonest value first. */
export function describeSplit(entries: readonly { alias: string; value: string }[]): string {
  const groups = [...groupBy(entries, ({ value }) => value)].sort(([, a], [, b]) => b.length - a.length);
  const parts = groups.map(([value, members]) => `${value} on ${listSome(members.map(({ alias }) => alias))}`);
  return parts.length > 6 ? `${parts.slice(0, 5).join('; ')}; and ${parts.length - 5} more` : parts.join('; ');
}

export function hostsOf({ host, hosts }: Pick<Problem, 'host' | 'hosts'>): string[] {
  return hosts ?? (host === undefined ? [] : [host]);
}

/** Whether it is the host's name, or the alias of one of its followers, which are like "a/mlx5_0". */
export function isAliasOn(host: string, name: string): boolean {
  return name === host || name.startsWith(`${host}/`);
}

export function isOnHost(problem: Problem, host: string): boolean {
  return hostsOf(problem).some((name) => isAliasOn(host, name));
}

/** Problems that differ only in their host become one, which names the hosts. */
export function mergeProblems(problems: readonly Problem[]): Problem[] {
  return [...groupBy(problems, ({ message, remedy }) => `${message}\n${remedy}`).values()].map((same) => {
    const hosts = [...new Set(same.flatMap(hostsOf))];
    return hosts.length > 1 ? { ...same[0], host: listSome(hosts), hosts } : same[0];
  });
}

/** A name as a user gave it, short enough for a message. */
export function quotedName(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}...` : text);
}
