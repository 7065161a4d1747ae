// Real OpenSSH servers on loopback. Each has namespaces of its own, in which it has its own accounts, so it needs
// no root and changes nothing on the machine. It runs on plain Node, for the benchmark too.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findProgram } from '../../scripts/lib/shell.mjs';

export const USER = 'ops';
export const PASSWORD = 'open sesame';
const PASSWORD_HASH =
  '$6$verbslab$OhoVLFG4lgOurBunEESMRvxF0ikrTZLv0XcpfYDaQSNG7r5anQtKaXZJRSSLd/Gqzwv9qLaNEA4kqKN1nnulc0';
const UID = 4242;

// An sshd that is not root serves only its own user, and needs none of the system's folders.
const ENTER = `mount --bind "$1/passwd" /etc/passwd || exit
[ -z "$4" ] || mount -t tmpfs -o "size=$4" none "$3" || exit
exec unshare --map-user=${UID} --map-group=${UID} "$2" -D -e -f "$1/sshd_config"`;

export function whyNoSshd() {
  const tried = spawnSync('unshare', ['-rm', 'unshare', `--map-user=${UID}`, 'true'], { encoding: 'utf8' });
  return tried.status === 0 ? undefined : `test SSH servers need user namespaces: ${tried.error ?? tried.stderr}`;
}

/** Makes a key pair, and returns the public half as a line. */
export function makeKey(path, { type = 'ed25519', passphrase = '', pem = false } = {}) {
  const size = type === 'rsa' ? ['-b', '2048'] : [];
  execFileSync('ssh-keygen', [
    '-q',
    '-t',
    type,
    ...size,
    ...(pem ? ['-m', 'PEM'] : []),
    '-a',
    '1',
    '-N',
    passphrase,
    '-C',
    '',
    '-f',
    path,
  ]);
  return readFileSync(`${path}.pub`, 'utf8').trim();
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The processes whose command line holds `text`. */
export function processesWith(text) {
  return readdirSync('/proc').flatMap((name) => {
    try {
      return /^\d+$/.test(name) && readFileSync(`/proc/${name}/cmdline`, 'utf8').includes(text) ? [Number(name)] : [];
    } catch {
      return [];
    }
  });
}

/** Some hosts, and what a client needs for them: a key, a known_hosts and an ssh_config with an alias for each. */
export class SshLab {
  folder = mkdtempSync(join(tmpdir(), 'verbslab-ssh-'));
  identity = join(this.folder, 'id_ed25519');
  publicKey = makeKey(this.identity);
  knownHosts = join(this.folder, 'known_hosts');
  sshConfig = join(this.folder, 'ssh_config');
  /** Keeps the program from the real user's keys and agent, and from the internet. */
  env = {
    HOME: this.folder,
    VERBSLAB_HOME: join(this.folder, 'data'),
    VERBSLAB_NODE_MIRROR: 'http://127.0.0.1:1',
    SSH_AUTH_SOCK: '',
    SSH_ASKPASS: '',
  };
  #aliases = '';
  #servers = [];

  constructor() {
    writeFileSync(this.knownHosts, '');
    this.configure('');
  }

  /** Puts text into ssh_config, ahead of what is there. */
  configure(text) {
    this.#aliases = `${text}\n${this.#aliases}`;
    const defaults = `Host *\n User ${USER}\n IdentityFile ${this.identity}\n UserKnownHostsFile ${this.knownHosts}\n GlobalKnownHostsFile none\n`;
    writeFileSync(this.sshConfig, this.#aliases + defaults);
  }

  /**
   * Options: `shell`, `home` (to share one), `homeSize` (such as '64k'), `path`, `env`, `known` (false leaves it
   * out of known_hosts), `keys` (authorized), `hostKeyTypes`, and `sshd` (lines for sshd_config, which win).
   * `enter` is a command that runs the server in another network, where it listens on `address`.
   */
  async addHost(name, options = {}) {
    const {
      shell = 'sh',
      homeSize = '',
      known = true,
      keys = [this.publicKey],
      hostKeyTypes = ['ed25519'],
      sshd = [],
      enter = [],
      address = '127.0.0.1',
    } = options;
    const folder = join(this.folder, name);
    const home = options.home ?? join(folder, 'home');
    for (const path of [folder, home]) mkdirSync(path, { recursive: true });
    const hostKeys = hostKeyTypes.map((type) => makeKey(join(folder, `host_${type}`), { type }));
    const env = { PATH: options.path ?? `${dirname(process.execPath)}:/usr/bin:/bin`, ...options.env };
    writeFileSync(join(folder, 'authorized_keys'), keys.join('\n'));
    writeFileSync(join(folder, 'passwd'), `${USER}:${PASSWORD_HASH}:${UID}:${UID}::${home}:${findProgram(shell)}\n`);
    const port = await freePort();
    const settings = [
      ...sshd,
      `ListenAddress ${address}:${port}`,
      ...hostKeyTypes.map((type) => `HostKey ${join(folder, `host_${type}`)}`),
      `AuthorizedKeysFile ${join(folder, 'authorized_keys')}`,
      `SetEnv ${Object.entries(env)
        .map(([key, value]) => JSON.stringify(`${key}=${value}`))
        .join(' ')}`,
      'PasswordAuthentication no\nKbdInteractiveAuthentication no\nAllowTcpForwarding no',
      'UsePAM no\nStrictModes no\nPidFile none\nLogLevel VERBOSE',
    ];
    writeFileSync(join(folder, 'sshd_config'), `${settings.join('\n')}\n`);

    const [program, ...prefix] = [...enter, 'unshare', '-rm'];
    const server = spawn(program, [...prefix, 'sh', '-c', ENTER, 'sh', folder, findProgram('sshd'), home, homeSize], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#servers.push(server);
    let log = '';
    await new Promise((resolve, reject) => {
      server.stderr.setEncoding('utf8').on('data', (text) => (log += text).includes('Server listening') && resolve());
      server.on('close', () => reject(new Error(`sshd did not start: ${log}`)));
    });
    const knownAs = `[${address}]:${port}`;
    if (known) writeFileSync(this.knownHosts, `${knownAs} ${hostKeys[0]}\n`, { flag: 'a' });
    this.configure(`Host ${name}\n HostName ${address}\n Port ${port}`);
    return {
      name,
      port,
      home,
      knownAs,
      hostKeys,
      root: join(home, '.cache', `verbslab-${UID}`),
      /** How often sshd has logged these words. */
      logged: (words) => log.split(words).length - 1,
      agents: () => processesWith(join(home, '.cache', `verbslab-${UID}`)),
    };
  }

  addHosts(names, options) {
    return Promise.all(names.map((name) => this.addHost(name, options)));
  }

  /** The flags that run on these hosts, over tcp. */
  target(hosts) {
    return ['--hosts', hosts, '--device', 'tcp', '--ssh-config', this.sshConfig];
  }

  close() {
    for (const server of this.#servers) server.kill();
    for (const pid of processesWith(`${this.folder}/`)) spawnSync('kill', ['-9', String(pid)]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
