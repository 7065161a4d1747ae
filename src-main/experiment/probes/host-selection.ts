// A probe's `hosts`: follower ids as an interval set, names, or both.
import { inputError } from '../../../src-shared/model/problem.ts';
import { expandRange, splitOutside } from '../host-ranges.ts';
import { quoted } from '../syntax/wording.ts';

export interface Candidate {
  id: number;
  alias: string;
  host: string;
}

export type HostTerm = { text: string } & ({ first: number; last: number } | { names: Set<string> });

/** Throws an input ProblemError. */
export function readHostTerms(hosts: string): HostTerm[] {
  const words = splitOutside(hosts.replace(/(\d) +- +(\d)/g, '$1-$2'), /[\s,]/);
  if (words.length === 0) throw inputError('This names no host. Leave hosts out to mean all of them.');
  return words.map((text) => {
    if (!/^[\d-]+$/.test(text)) return { text, names: new Set(expandRange(text)) };
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
    if (!first) throw inputError(`${quoted(text)} is not an interval. Write follower ids as in "0-3,7".`);
    if (Number(first) > Number(last)) throw inputError(`The interval ${quoted(text)} runs backwards.`);
    return { text, first: Number(first), last: Number(last) };
  });
}

/** Those whom `hosts` names, and the terms that name somebody who is not there. */
export function selectHosts<One extends Candidate>(
  hosts: readonly string[],
  candidates: readonly One[],
): { chosen: One[]; unmatched: string[] } {
  const terms = hosts.flatMap(readHostTerms);
  const names = new Set(candidates.flatMap(({ alias, host }) => [alias, host]));
  const lastId = candidates.at(-1)?.id ?? -1;
  const takes = (term: HostTerm, { id, alias, host }: Candidate): boolean =>
    'names' in term ? term.names.has(alias) || term.names.has(host) : id >= term.first && id <= term.last;
  const isWhole = (term: HostTerm): boolean =>
    'names' in term ? [...term.names].every((name) => names.has(name)) : term.last <= lastId;
  return {
    chosen: candidates.filter((one) => terms.length === 0 || terms.some((term) => takes(term, one))),
    unmatched: terms.filter((term) => !isWhole(term)).map(({ text }) => text),
  };
}
