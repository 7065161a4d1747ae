// From a host's entry, the flags and ssh_config to all that is needed to reach it.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir, hostname as localHostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { at, hostName, jumpHosts, wholeNumber } from '../field-values.ts';
import { expandHome, loadSshConfig, systemSshFolder, userSshFolder } from './config-files.ts';
import { keyAgentFor, namedPipes } from './key-agent.ts';
import { knownHostsName } from './known-hosts.ts';
import { type Directive, firstValue, type HostValues, hostnameOf, valuesFor } from './ssh-config.ts';

const MAX_JUMPS = 8;
const DEFAULT_CONNECT_TIMEOUT_S = 20;
const MATCH_EXEC_TIMEOUT_MS = 10_000;
const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa', 'id_ed25519_sk', 'id_ecdsa_sk'];

/** What holds for every host of a run. */
export interface SshSettings {
  sshConfig?: string;
  identityFiles?: string[];
  knownHosts?: string;
  acceptNewHostKeys?: boolean;
}

export interface Route {
  /** For messages: the name in the list, or the jump host's. */
  label: string;
  hostname: string;
  port: number;
  user: string;
  identityFiles: string[];
  /** Whether the files were named by someone, and are not just where keys usually are. */
  identitiesNamed: boolean;
  identitiesOnly: boolean;
  keyAgent: string | undefined;
  knownAs: string;
  /** New keys go to the first. */
  userKnownHosts: string[];
  systemKnownHosts: string[];
  newHostKeys: 'ask' | 'accept' | 'refuse';
  hashKnownHosts: boolean;
  connectTimeoutMs: number;
  proxyCommand: string | undefined;
  via: Route | undefined;
}

function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no account.
    return process.env.USER ?? process.env.LOGNAME ?? '';
  }
}

function endpointOf(entry: HostEntry, alias: string, values: HostValues): Pick<Route, 'hostname' | 'port' | 'user'> {
  const listed = alias === entry.name ? entry.hostname : undefined;
  return {
    hostname: listed ?? at("ssh_config's HostName", () => hostName(hostnameOf(values, alias))),
    port: entry.port ?? at("ssh_config's Port", () => wholeNumber(firstValue(values, 'port') ?? '22', [1, 65_535])),
    user: entry.user ?? firstValue(values, 'user') ?? localUser(),
  };
}

function withTokens(text: string, entry: HostEntry, alias: string, values: HostValues): string {
  const { hostname, port, user } = endpointOf(entry, alias, values);
  const local = localHostname();
  const tokens: Record<string, string | number | undefined> = {
    '%': '%',
    d: homedir(),
    h: hostname,
    i: process.getuid?.(),
    k: firstValue(values, 'hostkeyalias') ?? alias,
    L: local.split('.')[0],
    l: local,
    n: alias,
    p: port,
    r: user,
    u: localUser(),
  };
  return text.replace(/%(.)/g, (whole, token: string) => String(tokens[token] ?? whole));
}

function policyFor(strictChecking: string | undefined): Route['newHostKeys'] {
  if (/^(accept-new|no|off|false)$/i.test(strictChecking ?? '')) return 'accept';
  return /^(yes|true)$/i.test(strictChecking ?? '') ? 'refuse' : 'ask';
}

export class Router {
  readonly #settings: SshSettings;
  readonly #configs = new Map<string | undefined, Directive[]>();

  /** Throws at once for a file that the settings name and that is missing or malformed. */
  constructor(settings: SshSettings) {
    this.#settings = settings;
    const missing = settings.identityFiles?.find((path) => !existsSync(path));
    if (missing) throw inputError(`The key file ${missing} does not exist.`);
    this.#config(settings.sshConfig);
  }

  #config(path: string | undefined): Directive[] {
    return entryOf(this.#configs, path, () => loadSshConfig(path));
  }

  routeTo(entry: HostEntry, depth = 0): Route {
    if (depth > MAX_JUMPS) {
      throw inputError('its jump hosts form a loop.', 'Give the first jump host "ProxyJump none" in ssh_config.');
    }
    const settings = this.#settings;
    // An imported host has its main settings with it, and so outlives the file that it came from.
    const ownConfig =
      entry.sshConfig && existsSync(expandHome(entry.sshConfig)) ? expandHome(entry.sshConfig) : undefined;
    const alias = ownConfig ? entry.name : (entry.hostname ?? entry.name);
    const values = valuesFor(this.#config(settings.sshConfig ?? ownConfig), {
      alias,
      user: entry.user,
      localUser: localUser(),
      succeeds: (command, soFar) =>
        spawnSync(withTokens(command, entry, alias, soFar), {
          shell: true,
          stdio: 'ignore',
          timeout: MATCH_EXEC_TIMEOUT_MS,
        }).status === 0,
    });
    const value = (keyword: string): string | undefined => firstValue(values, keyword);
    const isOn = (keyword: string): boolean => /^(yes|true)$/i.test(value(keyword) ?? '');
    const path = (text: string): string =>
      expandHome(
        withTokens(text, entry, alias, values).replace(/\$\{(\w+)\}/g, (_, name: string) => process.env[name] ?? ''),
      );
    const paths = (keyword: string): string[] | undefined =>
      values
        .get(keyword)?.[0]
        // Windows has no /dev/null, and would make a file of that name.
        ?.words.filter((word) => word !== 'none' && !/^(\/dev\/null|NUL)$/.test(word))
        .map(path);

    const endpoint = endpointOf(entry, alias, values);
    const listed = [entry.identityFile ?? [], values.get('identityfile')?.flatMap(({ words }) => words) ?? []].flat();
    const named = [...new Set([...(settings.identityFiles ?? []), ...listed.map(path)])];
    const hops = at('its jump host', () => jumpHosts(entry.jump ?? value('proxyjump') ?? 'none'));
    const lastHop = hops.pop();
    const proxyCommand = entry.jump === undefined ? value('proxycommand') : undefined;
    const agentSetting = value('identityagent');
    const earlierHops = (entry.jump ?? value('proxyjump'))?.split(',').slice(0, -1).join(',') || undefined;
    return {
      label: entry.name,
      ...endpoint,
      identityFiles: named.length > 0 ? named : DEFAULT_KEYS.map((name) => join(userSshFolder(), name)),
      identitiesNamed: named.length > 0,
      identitiesOnly: isOn('identitiesonly'),
      keyAgent: keyAgentFor(agentSetting && path(agentSetting), {
        platform: process.platform,
        env: process.env,
        user: localUser(),
        pipes: namedPipes,
      }),
      knownAs: value('hostkeyalias')?.toLowerCase() ?? knownHostsName(endpoint.hostname, endpoint.port),
      userKnownHosts: settings.knownHosts
        ? [settings.knownHosts]
        : (paths('userknownhostsfile') ?? ['known_hosts', 'known_hosts2'].map((name) => join(userSshFolder(), name))),
      systemKnownHosts: paths('globalknownhostsfile') ?? [join(systemSshFolder(), 'ssh_known_hosts')],
      newHostKeys: settings.acceptNewHostKeys ? 'accept' : policyFor(value('stricthostkeychecking')),
      hashKnownHosts: isOn('hashknownhosts'),
      connectTimeoutMs: 1000 * (Number(value('connecttimeout')) || DEFAULT_CONNECT_TIMEOUT_S),
      proxyCommand:
        proxyCommand && proxyCommand !== 'none' ? withTokens(proxyCommand, entry, alias, values) : undefined,
      via: lastHop && this.#jumpRoute({ ...lastHop, jump: earlierHops, sshConfig: entry.sshConfig }, entry, depth),
    };
  }

  /** A list has no place for a jump host's key, so the key of the host behind it is tried as well. */
  #jumpRoute(hop: HostEntry, behind: HostEntry, depth: number): Route {
    const route = this.routeTo(hop, depth + 1);
    const extra = behind.identityFile && !behind.sshConfig ? [expandHome(behind.identityFile)] : [];
    return {
      ...route,
      label: `jump host ${hop.name}`,
      identityFiles: [...new Set([...route.identityFiles, ...extra])],
    };
  }
}
