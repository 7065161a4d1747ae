// The hosts that an ssh_config file names.
import type { HostField } from '../../../src-shared/model/hosts/host-list.ts';
import { at, type HostSettings, hostName, hostSetting, jumpHosts } from '../field-values.ts';
import {
  type Directive,
  firstValue,
  type HostValues,
  hostnameOf,
  type IncludeReader,
  readDirectives,
  valuesFor,
} from '../ssh/ssh-config.ts';
import type { Collector, Line } from './collector.ts';

const COMMON_KEYWORD =
  /^(Host|HostName|Match|Include|User|Port|Identit\w+|Proxy\w+|Forward\w+|Control\w+|ServerAlive\w+|Strict\w+|\w+KnownHostsFile|\w+Authentications?|LogLevel)[\s=]+\S/i;
const FIELDS: [string, HostField][] = [
  ['user', 'user'],
  ['port', 'port'],
  ['identityfile', 'identityFile'],
  ['proxyjump', 'jump'],
];

export function looksLikeSshConfig(lines: readonly Line[]): boolean {
  const known = lines.filter(({ text }) => COMMON_KEYWORD.test(text));
  return known.length >= Math.min(2, lines.length) && known.some(({ text }) => /^(Host|Include)[\s=]/i.test(text));
}

function hostLines(directives: readonly Directive[]): Directive[] {
  return directives.flatMap((one) => (one.keyword === 'host' ? [one] : one.included.flatMap(hostLines)));
}

function settingsOf(values: HostValues, alias: string): HostSettings {
  const hostname = hostnameOf(values, alias);
  const settings = hostname === alias ? {} : hostSetting('hostname', hostname);
  for (const [keyword, field] of FIELDS) {
    const value = firstValue(values, keyword);
    if (value !== undefined) Object.assign(settings, hostSetting(field, value));
  }
  return settings;
}

/** With a `path`, hosts keep a link to that file, and its other options then apply to them too. */
export function readSshAliases(
  text: string,
  collector: Collector,
  source: { path?: string; include?: IncludeReader },
): void {
  const include: IncludeReader = (pattern) => {
    const files = source.include?.(pattern) ?? [];
    if (files.length === 0) collector.note(`Nothing was read for "Include ${pattern}".`);
    return files;
  };
  const directives = readDirectives(text, include);
  // A file that is only being looked at runs no command.
  const settingsFor = (alias: string): HostSettings =>
    settingsOf(valuesFor(directives, { alias, user: undefined, localUser: '', succeeds: () => false }), alias);
  const spelledOut = (jump: string): string =>
    jumpHosts(jump)
      .map((hop) => {
        const { user, hostname = hop.name, port } = { ...settingsFor(hop.name), ...hop };
        return `${user ? `${user}@` : ''}${hostname.includes(':') ? `[${hostname}]` : hostname}${port ? `:${port}` : ''}`;
      })
      .join(',') || 'none';

  const seen = new Set<string>();
  for (const { words, place } of hostLines(directives)) {
    const names = words.filter((word) => !/[*?!]/.test(word));
    if (names.length < words.length) collector.note('Patterns such as * are not hosts, and only lent their settings.');
    for (const name of names.filter((one) => !seen.has(one))) {
      seen.add(name);
      at(place, () => {
        const settings = settingsFor(hostName(name));
        const link = source.path ? { sshConfig: source.path } : settings.jump && { jump: spelledOut(settings.jump) };
        collector.add({ name, ...settings, ...link });
      });
    }
  }
  if (!source.path) collector.note('Only HostName, User, Port, IdentityFile and ProxyJump were taken.');
}
