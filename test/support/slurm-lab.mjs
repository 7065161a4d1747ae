// Debian's own slurmctld, slurmd and munged, with private config and state, in user and network namespaces that
// have only loopback. Their packages are unpacked and never installed, since installing them starts services.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cacheDir, findProgram, root } from '../../scripts/lib/shell.mjs';
import { downloadPackage } from '../../scripts/lib/system-packages.mjs';

const UID = 4242;
const START_MS = 30_000;

/** The folder of Slurm's programs, in the version of its installed libraries. Undefined if they cannot be fetched. */
export function slurmPrograms() {
  const version = execFileSync('dpkg-query', ['-Wf', '${Version}', 'slurm-wlm-basic-plugins'], { encoding: 'utf8' });
  const folder = join(cacheDir, `slurm-${version}`);
  if (existsSync(folder)) return folder;
  const work = `${folder}.${process.pid}`;
  try {
    for (const name of ['munge', 'slurm-client', 'slurmctld', 'slurmd']) {
      const archive = downloadPackage(name, work);
      if (!archive) return undefined;
      execFileSync('dpkg-deb', ['-x', archive, join(work, 'files')]);
    }
    renameSync(join(work, 'files', 'usr'), folder);
    return folder;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function slurmConf(folder, nodes) {
  return `ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=ops
SlurmdUser=ops
AuthInfo=socket=${folder}/munge.socket
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/%n/spool
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdPidFile=${folder}/%n/pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
GresTypes=gpu
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny
MailProg=/bin/true
ReturnToService=2
${nodes.map((name, index) => `NodeName=${name} NodeHostname=localhost NodeAddr=127.0.0.1 Port=${7000 + index} CPUs=${availableParallelism()} Gres=gpu:1`).join('\n')}
PartitionName=all Nodes=ALL Default=YES State=UP
`;
}

export class SlurmLab {
  folder = mkdtempSync(join(tmpdir(), 'verbslab-slurm-'));
  #bin = join(this.folder, 'usr');
  env = {
    PATH: `${this.#bin}/bin:${this.#bin}/sbin:/usr/bin:/bin`,
    SLURM_CONF: join(this.folder, 'slurm.conf'),
    HOME: this.folder,
    VERBSLAB_HOME: join(this.folder, 'data'),
  };
  #holder;
  #log = '';

  /** No node sees the built program, and those in `withoutNode` have no Node either. */
  async start(nodes, { withoutNode = [] } = {}) {
    const { folder } = this;
    cpSync(slurmPrograms(), this.#bin, { recursive: true, verbatimSymlinks: true });
    for (const name of ['slurmd', 'slurmstepd', 'slurmctld']) {
      // Debian's alternatives would make these.
      const path = join(this.#bin, 'sbin', name);
      if (!existsSync(path)) symlinkSync(`${name}-wlm`, path);
    }
    for (const name of ['state', ...nodes.map((node) => `${node}/spool`)])
      mkdirSync(join(folder, name), { recursive: true });
    writeFileSync(join(folder, 'passwd'), `ops:x:${UID}:${UID}::${folder}:/bin/sh\n`);
    writeFileSync(join(folder, 'group'), `ops:x:${UID}:\n`);
    writeFileSync(join(folder, 'munge.key'), randomBytes(128), { mode: 0o600 });
    writeFileSync(this.env.SLURM_CONF, slurmConf(folder, nodes));
    writeFileSync(join(folder, 'gres.conf'), 'Name=gpu File=/dev/null\n');

    // slurmd looks for slurmstepd in /usr/sbin alone, and resolves nothing where 127.0.0.1 is the only address.
    const enter = `"$2" link set lo up && "$2" address add 127.0.0.2/8 dev lo &&
      mount --bind "$1/passwd" /etc/passwd && mount --bind "$1/group" /etc/group &&
      mount --bind "$1/usr/sbin" /usr/sbin && echo && exec cat`;
    this.#holder = spawn('unshare', ['-rmn', 'sh', '-c', enter, 'sh', folder, findProgram('ip')]);
    await once(this.#holder.stdout, 'readable');
    const files = ['socket', 'key-file', 'pid-file', 'seed-file'].map(
      (flag) => `--${flag}=${folder}/munge.${flag.replace('-file', '')}`,
    );
    this.#daemon(['munged', '--foreground', '--force', ...files]);
    await this.#until(() => existsSync(join(folder, 'munge.socket')));
    this.#daemon(['slurmctld', '-D', '-i']);
    await this.#until(() => this.#log.includes('Running as primary'));
    for (const node of nodes) {
      const noNode = ['node', 'nodejs'].flatMap((name) => findProgram(name) ?? []).concat(process.execPath);
      const hidden = withoutNode.includes(node) ? noNode.map((path) => `mount --bind /bin/false '${path}'`) : [];
      this.#daemon(['slurmd', '-D', '-N', node], [...hidden, `mount -t tmpfs none '${join(root, 'dist')}'`]);
    }
    await this.#until(() => this.output(['sinfo', '-h', '-t', 'idle', '-o', '%D']).trim() === String(nodes.length));
  }

  /** The program and arguments that run a command as the lab's user, after `mounts` that only it sees. */
  command(words, mounts = []) {
    const script = [...mounts, `exec unshare --map-user=${UID} --map-group=${UID} "$@"`].join(' && ');
    const enter = ['-t', String(this.#holder.pid), '-U', '-m', '-n', '--preserve-credentials'];
    return ['nsenter', [...enter, 'unshare', '-m', 'sh', '-c', script, 'sh', ...words]];
  }

  output(words) {
    return spawnSync(...this.command(words), { env: this.env, encoding: 'utf8', timeout: START_MS }).stdout;
  }

  /** Everything that runs in the lab. */
  processes() {
    const network = readlinkSync(`/proc/${this.#holder.pid}/ns/net`);
    if (network === readlinkSync('/proc/self/ns/net')) return [];
    return readdirSync('/proc').flatMap((pid) => {
      try {
        if (!/^\d+$/.test(pid) || readlinkSync(`/proc/${pid}/ns/net`) !== network) return [];
        const [command, env] = ['cmdline', 'environ'].map((name) =>
          readFileSync(`/proc/${pid}/${name}`, 'utf8').replaceAll('\0', ' '),
        );
        return { pid: Number(pid), command: command.trim(), node: /SLURMD_NODENAME=(\S+)/.exec(env)?.[1] };
      } catch {
        return [];
      }
    });
  }

  close() {
    const pids = this.#holder?.exitCode === null ? this.processes().map(({ pid }) => String(pid)) : [];
    if (pids.length > 0) spawnSync('kill', ['-9', ...pids]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #daemon(words, mounts) {
    const daemon = spawn(...this.command(words, mounts), { env: this.env });
    for (const stream of [daemon.stdout, daemon.stderr]) stream.on('data', (text) => (this.#log += text));
  }

  async #until(isSo) {
    for (const deadline = Date.now() + START_MS; !isSo(); await sleep(100)) {
      if (Date.now() > deadline) throw new Error(`Slurm did not start:\n${this.#log}`);
    }
  }
}
