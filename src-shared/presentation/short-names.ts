// Long host names differ in their middle, which is what a narrow place would cut off.

const SHORT_ENOUGH = 14;
const LEAST_KEPT = 5;

function sharedStart(names: readonly string[]): string {
  const [first = ''] = names;
  const cuts = [...first.matchAll(/[-_]/g)].map(({ index }) => first.slice(0, index + 1));
  const fits = (start: string): boolean =>
    names.every((name) => name.startsWith(start) && name.length - start.length >= LEAST_KEPT);
  return cuts.findLast(fits) ?? '';
}

/**
 * Gives a function that takes out of a text what all these hosts or aliases share: their domain, and their start.
 * "hall4-rack03-gpu07.example.com/mlx5_2" becomes "…gpu07/mlx5_2". Names that differ still differ.
 */
export function hostShortener(aliases: Iterable<string>): (text: string) => string {
  const hosts = [...new Set([...aliases].map((alias) => alias.replace(/\/.*/, '')))].filter(Boolean);
  if (hosts.every(({ length }) => length <= SHORT_ENOUGH)) return (text) => text;
  const [own = ''] = /\.[a-z].*/i.exec(hosts[0] ?? '') ?? [];
  const domain = hosts.every((host) => host.endsWith(own)) ? own : '';
  const names = hosts.map((host) => host.slice(0, host.length - domain.length));
  const start = names.some(({ length }) => length > SHORT_ENOUGH) ? sharedStart(names) : '';
  const shorten = (word: string): string => {
    const [host = '', ...rest] = word.split('/');
    if (!host.startsWith(start) || !host.endsWith(domain)) return word;
    return [`${start && '…'}${host.slice(start.length, host.length - domain.length)}`, ...rest].join('/');
  };
  return (text) => text.replace(/[\w./-]*\w/g, shorten);
}
