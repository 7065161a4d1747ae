import { counted } from '../../../src-shared/common/units.ts';
import {
  type HostEntry,
  type HostListFormat,
  type HostListReading,
  hostFieldNames,
  hostFields,
  MAX_HOSTS,
} from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { expandRange, tooManyHosts } from '../../experiment/host-ranges.ts';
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

/** Gathers a text's hosts in order, each once, and the notes on how it was read. */
export class Collector {
  readonly #hosts = new Map<string, HostEntry>();
  readonly #notes = new Set<string>();
  #mentions = 0;
  #repeats = 0;

  note(text: string): void {
    this.#notes.add(text);
  }

  expand(pattern: string): Destination[] {
    const names = expandRange(pattern, Math.min(MAX_HOSTS, MAX_MENTIONS - this.#mentions));
    this.#mentions += names.length;
    return names.map(destination);
  }

  addRange(pattern: string, settings: HostSettings): void {
    for (const host of this.expand(pattern)) this.add({ ...settings, ...host });
  }

  /** The same name on another port is another host, as with virtual machines behind one address. */
  add(host: HostEntry): void {
    const key = `${host.name.toLowerCase()} ${host.port ?? 22}`;
    const earlier = this.#hosts.get(key);
    const differs =
      earlier && hostFieldNames.find((field) => field in earlier && field in host && earlier[field] !== host[field]);
    if (differs) {
      throw inputError(
        `${host.name} is listed twice, with ${hostFields[differs].key} ${earlier[differs]} and ${host[differs]}.`,
        'Keep one, or give each a name of its own and the same hostname.',
      );
    }
    if (earlier) this.#repeats++;
    this.#hosts.set(key, { ...host, ...earlier });
    if (this.#hosts.size > MAX_HOSTS) throw tooManyHosts();
  }

  finish(format: HostListFormat): HostListReading {
    if (this.#hosts.size === 0) throw inputError(['It names no host.', ...this.#notes].join(' '));
    if (this.#repeats > 0) this.note(`Left out ${counted(this.#repeats, 'repeat')} of a host.`);
    const uses = new Map<string, number>();
    for (const { name } of this.#hosts.values()) uses.set(name.toLowerCase(), (uses.get(name.toLowerCase()) ?? 0) + 1);
    const hosts = [...this.#hosts.values()].map(({ name, ...settings }) =>
      uses.get(name.toLowerCase()) === 1
        ? { name, ...settings }
        : { name: `${name.includes(':') ? `[${name}]` : name}:${settings.port ?? 22}`, hostname: name, ...settings },
    );
    return { hosts: hosts.map(inFieldOrder), format, notes: [...this.#notes] };
  }
}
