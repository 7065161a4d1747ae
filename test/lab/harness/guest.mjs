import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { root, SetupError } from '../../../scripts/lib/shell.mjs';
import { labImage } from './image.mjs';
import { acceleration, optionValue, spawnQemu } from './qemu.mjs';

// With the ids of whoever runs QEMU, the user owns what it writes to the shared folder.
export const labUser = { name: 'lab', uid: process.getuid?.() || 1000, gid: process.getgid?.() || 1000 };

// Ten seconds are enough on an idle machine, and a crowded one can be over ten times slower.
export const whileBooting = { deadlineMs: 240_000 };

/** Quotes one word for a guest's shell. */
export const quote = (word) => `'${String(word).replaceAll("'", `'\\''`)}'`;

/** A Linux guest that sees this machine's files. Its writes are thrown away, except under `folder`. */
export class Guest {
  #commands = new Map();
  #lastId = 0;
  #ending;

  /** Use `startGuest`. */
  constructor(name, folder, qemu) {
    this.name = name;
    this.folder = folder;
    this.qemu = qemu;
    let complaints = '';
    qemu.stderr.on('data', (text) => (complaints += text));
    // A broken pipe means that QEMU has ended, which is reported below.
    qemu.stdin.on('error', () => {});
    qemu.on('exit', () => {
      this.#ending = new SetupError(`The guest ${name} has stopped.\n${complaints}${this.#consoleTail()}`);
      for (const command of this.#commands.values()) command.fail(this.#ending);
    });
    createInterface({ input: qemu.stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      this.#commands.get(message.id)?.receive(message);
    });
  }

  /**
   * Runs a bash command as root, or with `unprivileged` as the user `lab`. Resolves to `{ status, stdout, stderr }`.
   * At the deadline it kills the command and rejects. `onOutput(stream, text)` sees output as it comes.
   */
  run(command, { unprivileged = false, cwd = root, env = {}, deadlineMs = 120_000, onOutput } = {}) {
    if (this.#ending) return Promise.reject(this.#ending);
    const id = ++this.#lastId;
    const output = { stdout: '', stderr: '' };
    const PATH = `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`;
    const options = {
      cwd,
      env: { PATH, HOME: unprivileged ? '/run/home' : '/run', LANG: 'C.UTF-8', ...env },
      ...(unprivileged && { uid: labUser.uid, gid: labUser.gid }),
    };
    let timer;
    return new Promise((resolve, fail) => {
      const receive = ({ stream, text, status }) => {
        if (!stream) return resolve({ status, ...output });
        output[stream] += text;
        onOutput?.(stream, text);
      };
      timer = setTimeout(() => {
        this.#send({ id, kill: true });
        const printed = `${output.stdout}${output.stderr}${this.#consoleTail()}`;
        fail(new SetupError(`${this.name}: not finished after ${deadlineMs / 1000} s: ${command}\n${printed}`));
      }, deadlineMs);
      this.#commands.set(id, { receive, fail });
      this.#send({ id, command, options });
    }).finally(() => {
      clearTimeout(timer);
      this.#commands.delete(id);
    });
  }

  /** Runs a command that must succeed, stopping at its first failure, and resolves to its standard output. */
  async output(command, options) {
    const { status, stdout, stderr } = await this.run(`set -e; ${command}`, options);
    if (status !== 0) throw new SetupError(`${this.name}: status ${status} from: ${command}\n${stdout}${stderr}`);
    return stdout;
  }

  /** One of the kernel's own counters for rxe0, such as `rdma_sends` or `rcvd_rnr_err`. */
  async counter(name) {
    return Number(await this.output(`cat /sys/class/infiniband/rxe0/ports/1/hw_counters/${quote(name)}`));
  }

  async stop() {
    if (this.#ending) return;
    this.qemu.kill('SIGKILL');
    await once(this.qemu, 'exit');
  }

  #send(message) {
    this.qemu.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #consoleTail() {
    const log = consoleLog(this.folder, this.name);
    return existsSync(log) ? readFileSync(log, 'utf8').slice(-2000) : '';
  }
}

const consoleLog = (folder, name) => join(folder, `.${name}.console`);

/** Makes a folder that any number of guests share with this machine, at the same path, until this process ends. */
export function newSharedFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'verbslab-lab-')));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const { name: user, uid, gid } = labUser;
  const settings = Object.entries({ shared: folder, checkout: root, node: process.execPath, user, uid, gid });
  writeFileSync(join(folder, '.settings'), settings.map(([key, value]) => `${key}=${quote(value)}\n`).join(''));
  chmodSync(folder, 0o1777);
  return folder;
}

/** Starts a guest, whose commands wait until it has booted. `link` is QEMU's descriptor 3, as in `stdio`. */
export async function startGuest({ name, folder, cpus, devices = [], link = 'ignore' }) {
  const image = labImage();
  const args = [
    await acceleration(image),
    ['-smp', String(cpus), '-m', '2048', '-initrd', join(image, 'initrd')],
    ['-serial', `file:${consoleLog(folder, name)}`, '-chardev', 'stdio,id=commands,signal=off'],
    ['-device', 'virtio-serial-pci', '-device', 'virtserialport,chardev=commands'],
    ['-virtfs', 'local,path=/,mount_tag=machine,security_model=none,readonly=on,multidevs=remap'],
    ['-virtfs', `local,path=${optionValue(folder)},mount_tag=shared,security_model=none`],
    devices,
  ].flat();
  const stdio = ['pipe', 'pipe', 'pipe', link];
  return new Guest(name, folder, spawnQemu(image, { args, kernelArgs: `guest=${name}`, stdio }));
}

/** The commands that put the Soft-RoCE device rxe0, with an MTU of 4096, on the interface `fabric`. */
export const softRoceCommands = (address) => `
  ip link set fabric mtu 9000 up
  ip address add ${address}/24 dev fabric
  rdma link add rxe0 type rxe netdev fabric
  chmod 666 /dev/infiniband/*`;

/** Boots a guest with two cores and no network, whose rxe0 (192.0.2.1, GID index 1) talks to itself. */
export async function bootSingleGuest(folder) {
  const guest = await startGuest({ name: 'lab', folder, cpus: 2 });
  await guest.output(`ip link add fabric type dummy ${softRoceCommands('192.0.2.1')}`, whileBooting);
  return guest;
}
