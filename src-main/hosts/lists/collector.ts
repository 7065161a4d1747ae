import { entryOf } from '../../../src-shared/common/collections.ts';
import { byName, listSome, quotedName } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import {
  type HostEntry,
  type HostListFormat,
  type HostListReading,
  hostFieldNames,
  hostFields,
  MAX_HOSTS,
} from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, type ProblemError } from '../../../src-shared/model/problem.ts';
import { dashedRange, expandRange, tooManyHosts } from '../../experiment/host-ranges.ts';
import { type Destination, destination, type HostSettings } from '../field-values.ts';
import { inFieldOrder } from './check-hosts.ts';

/** Repeats count too, so that a file of many large ranges is refused as quickly as one range. */
export const MAX_MENTIONS = 4 * MAX_HOSTS;

export interface Line {
  /** "line 7" */
  place: string;
  text: string;
}

/** The lines that say something, without their comments. */
export function contentLines(text: string): Line[] {
  return text.split('\n').flatMap((line, index) => {
    const content = line.replace(/^\s*(;|\/\/).*|(^|\s)#.*|\s;\s.*/, '').trim();
    return content === '' ? [] : [{ place: `line ${index + 1}`, text: content }];
  });
}

/** A command's header and rows. What is above the header is a prompt or a date. */
export function rowsBelow(
  lines: readonly Line[],
  isHeader: (line: Line) => boolean,
  collector: Collector,
): { header: string | undefined; rows: Line[] } {
  const index = lines.findIndex(isHeader);
  if (index > 0) collector.note(`What is above the header in ${lines[index]?.place} was left out.`);
  return { header: lines[index]?.text, rows: lines.slice(index + 1).filter((line) => !isHeader(line)) };
}

export function noSuchGroup(kind: string, wanted: string, known: Iterable<string>): ProblemError {
  return inputError(`There is no ${kind} ${quotedName(wanted)}.`, `It has ${listSome([...known], 40) || 'none'}.`);
}

/** The name of one of several hosts that are behind one address. */
export function namedByPort({ name, ...settings }: HostEntry): HostEntry {
  return { name: `${name.includes(':') ? `[${name}]` : name}:${settings.port ?? 22}`, hostname: name, ...settings };
}

/** Gathers a text's hosts in order, each once, and the notes on how it was read. */
export class Collector {
  readonly #hosts = new Map<string, HostEntry>();
  readonly #notes = new Set<string>();
  readonly #hostNotes = new Map<string, Set<string>>();
  #mentions = 0;
  #repeats = 0;

  note(text: string): void {
    this.#notes.add(text);
  }

  /** The hosts of which the same is said share one note. */
  noteHost(text: string, name: string): void {
    entryOf(this.#hostNotes, text, () => new Set<string>()).add(name);
  }

  expand(pattern: string): Destination[] {
    const names = expandRange(pattern, Math.min(MAX_HOSTS, MAX_MENTIONS - this.#mentions));
    this.#mentions += names.length;
    return names.map(destination);
  }

  /** For what people type. In a tool's own format, `gpu01-gpu04` is one name. */
  addRange(pattern: string, settings: HostSettings): void {
    const range = dashedRange(pattern);
    if (range) this.noteHost('Taken as a range', pattern);
    for (const host of this.expand(range ?? pattern)) this.add({ ...settings, ...host });
  }

  add(host: HostEntry): void {
    const count = this.#hosts.size;
    this.merge(host);
    if (this.#hosts.size === count) this.#repeats++;
  }

  /**
   * For formats in which a host is named again as a matter of course.
   * The same name on another port is another host, as with virtual machines behind one address.
   */
  merge(host: HostEntry): void {
    const key = `${host.name.toLowerCase()} ${host.port ?? 22}`;
    const earlier = this.#hosts.get(key);
    const differs =
      earlier &&
      hostFieldNames.find(
        (field) => field !== 'group' && field in earlier && field in host && earlier[field] !== host[field],
      );
    if (differs) {
      throw inputError(
        `${host.name} is listed twice, with ${hostFields[differs].key} ${earlier[differs]} and ${host[differs]}.`,
        'Keep one, or give each a name of its own and the same hostname.',
      );
    }
    const merged = { ...host, ...earlier };
    // With a leaf for each rail, hosts that have the same leaves must end in the same group.
    if (host.group !== undefined && merged.group !== undefined && host.group !== merged.group) {
      this.noteHost('In several groups, and given the first by name', host.name);
      if (byName(host.group, merged.group) < 0) merged.group = host.group;
    }
    this.#hosts.set(key, merged);
    if (this.#hosts.size > MAX_HOSTS) throw tooManyHosts();
  }

  finish(format: HostListFormat): HostListReading {
    const found = [...this.#hosts.values()];
    if (found.some(({ group }) => group !== undefined))
      for (const { name, group } of found) if (group === undefined) this.noteHost('In no group', name);
    for (const [text, names] of this.#hostNotes) this.note(`${text}: ${listSome([...names], 16)}.`);
    if (found.length === 0) throw inputError(['It names no host.', ...this.#notes].join(' '));
    if (this.#repeats > 0) this.note(`Left out ${counted(this.#repeats, 'repeat')} of a host.`);
    const uses = new Map<string, number>();
    for (const { name } of found) uses.set(name.toLowerCase(), (uses.get(name.toLowerCase()) ?? 0) + 1);
    const hosts = found.map((host) => (uses.get(host.name.toLowerCase()) === 1 ? host : namedByPort(host)));
    return { hosts: hosts.map(inFieldOrder), format, notes: [...this.#notes] };
  }
}
