// From a host's entry, the flags and ssh_config to all that is needed to reach it.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir, hostname as localHostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { SshSettings } from '../../../src-shared/model/target.ts';
import { throwIfInterrupted } from '../failures.ts';
import { at, hostName, jumpHosts, wholeNumber } from '../field-values.ts';
import { expandHome, isMisreadBySsh, loadSshConfig, systemSshFolder, userSshFolder } from './config-files.ts';
import { keyAgentFor, namedPipes } from './key-agent.ts';
import { knownHostsName } from './known-hosts.ts';
import { type Directive, firstValue, type HostValues, hostnameOf, valuesFor } from './ssh-config.ts';
import { printedSettings } from './ssh-program.ts';

/** For a second factor or a sign-in page, which wait for a person without asking us anything. */
export const SIGN_IN_MS = 120_000;
const MAX_JUMPS = 8;
const DEFAULT_CONNECT_TIMEOUT_MS = 20_000;
const MATCH_EXEC_TIMEOUT_MS = 10_000;
const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa', 'id_ed25519_sk', 'id_ecdsa_sk'];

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
  /** All that ssh_config says of the host. */
  settings: HostValues;
  /** The end of a command line for the system's ssh, which reads ssh_config itself. */
  destination: string[];
  /** The keys that it would not find there. */
  keysForSsh: string[];
  /** Whether the list says to go directly, whatever ssh_config says. */
  skipsProxy: boolean;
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

/** ssh goes by the account's home folder, and we by HOME. Undefined where they are the same. */
function accountHome(): string | undefined {
  try {
    return userInfo().homedir === homedir() ? undefined : userInfo().homedir;
  } catch {
    return undefined;
  }
}

function destinationOf(entry: HostEntry, alias: string, config: string | undefined): string[] {
  const inHome = join(userSshFolder(), 'config');
  const file = config ?? (accountHome() !== undefined && existsSync(inHome) ? inHome : undefined);
  return [
    ...(file === undefined ? [] : ['-F', file]),
    ...(entry.user === undefined ? [] : ['-l', entry.user]),
    ...(entry.port === undefined ? [] : ['-p', String(entry.port)]),
    ...(entry.hostname && alias === entry.name ? ['-o', `HostName=${entry.hostname.replaceAll('%', '%%')}`] : []),
    '--',
    alias,
  ];
}

export class Router {
  readonly #configs = new Map<string | undefined, Directive[]>();
  readonly #misread = new Map<string, boolean>();
  readonly #printed = new Map<string, Promise<HostValues | undefined>>();

  /** Throws at once for a file that the settings name and that is missing or malformed. */
  constructor(readonly settings: SshSettings) {
    const missing = settings.identityFiles?.find((path) => !existsSync(path));
    if (missing) throw inputError(`The key file ${missing} does not exist.`);
    if (settings.sshConfig !== undefined) this.#config(settings.sshConfig);
  }

  #config(path: string | undefined): Directive[] {
    return entryOf(this.#configs, path, () => loadSshConfig(path));
  }

  /** From `ssh -G`. The file is read here where there is no ssh, or ssh would refuse it or miss a part of it. */
  async #valuesFor(
    entry: HostEntry,
    alias: string,
    config: string | undefined,
    signal?: AbortSignal,
  ): Promise<HostValues> {
    const args = destinationOf(entry, alias, config);
    const printed =
      !(config !== undefined && entryOf(this.#misread, config, () => isMisreadBySsh(config, this.#config(config)))) &&
      (await entryOf(this.#printed, args.join('\0'), () => printedSettings(args, signal)));
    if (printed) return printed;
    throwIfInterrupted(signal);
    return valuesFor(this.#config(config), {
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
  }

  async routeTo(entry: HostEntry, signal?: AbortSignal, depth = 0): Promise<Route> {
    if (depth > MAX_JUMPS) {
      throw inputError('its jump hosts form a loop.', 'Give the first jump host "ProxyJump none" in ssh_config.');
    }
    const { settings } = this;
    // An imported host has its main settings with it, and so outlives the file that it came from.
    const ownConfig =
      entry.sshConfig && existsSync(expandHome(entry.sshConfig)) ? expandHome(entry.sshConfig) : undefined;
    const alias = ownConfig ? entry.name : (entry.hostname ?? entry.name);
    const config = settings.sshConfig ?? ownConfig;
    const values = await this.#valuesFor(entry, alias, config, signal);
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
        .map((word) =>
          path(
            word.replace(`${accountHome() ?? '~'}/.ssh/`, '~/.ssh/').replace(/^__PROGRAMDATA__.ssh/, systemSshFolder()),
          ),
        );

    const endpoint = endpointOf(entry, alias, values);
    const listed = [entry.identityFile ?? [], values.get('identityfile')?.flatMap(({ words }) => words) ?? []].flat();
    const named = [...new Set([...(settings.identityFiles ?? []), ...listed.map(path)])];
    const hops = at('its jump host', () => jumpHosts(entry.jump ?? value('proxyjump') ?? 'none'));
    const lastHop = hops.pop();
    const proxy = entry.jump === undefined ? values.get('proxycommand')?.[0]?.raw : undefined;
    const proxyCommand = proxy && proxy !== 'none' ? withTokens(proxy, entry, alias, values) : undefined;
    const usual = DEFAULT_KEYS.map((name) => join(userSshFolder(), name));
    const own = [...(settings.identityFiles ?? []), ...(entry.identityFile ? [path(entry.identityFile)] : [])];
    const agentSetting = value('identityagent');
    const earlierHops = (entry.jump ?? value('proxyjump'))?.split(',').slice(0, -1).join(',') || undefined;
    return {
      label: entry.name,
      ...endpoint,
      identityFiles: named.length > 0 ? named : usual,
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
      connectTimeoutMs:
        1000 * Number(value('connecttimeout')) || (proxyCommand ? SIGN_IN_MS : DEFAULT_CONNECT_TIMEOUT_MS),
      proxyCommand,
      via:
        lastHop &&
        (await this.#jumpRoute({ ...lastHop, jump: earlierHops, sshConfig: entry.sshConfig }, entry, signal, depth)),
      settings: values,
      destination: destinationOf(entry, alias, config),
      keysForSsh: named.length > 0 ? own : usual.filter((file) => existsSync(file)),
      skipsProxy: entry.jump !== undefined && !lastHop,
    };
  }

  /** A list has no place for a jump host's key, so the key of the host behind it is tried as well. */
  async #jumpRoute(hop: HostEntry, behind: HostEntry, signal: AbortSignal | undefined, depth: number): Promise<Route> {
    const route = await this.routeTo(hop, signal, depth + 1);
    const extra = behind.identityFile && !behind.sshConfig ? [expandHome(behind.identityFile)] : [];
    return {
      ...route,
      label: `jump host ${hop.name}`,
      identityFiles: [...new Set([...route.identityFiles, ...extra])],
      keysForSsh: [...new Set([...route.keysForSsh, ...extra])],
    };
  }
}
