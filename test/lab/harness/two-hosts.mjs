// Two guests joined by a fabric link, each reached over SSH on a loopback port as the user `lab`.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { labUser, quote, softRoceCommands, startGuest, whileBooting } from './guest.mjs';

class LabHost {
  constructor({ guest, address, sshPort }) {
    this.name = guest.name;
    this.guest = guest;
    this.address = address;
    this.sshPort = sshPort;
  }

  /** Holds for SSH logins made from now on. */
  async setLockedMemory(limitBytes) {
    await this.guest.output(`prlimit --pid "$(cat /run/sshd.pid)" --memlock=${limitBytes}:${limitBytes}`);
  }

  /** The interface's MTU. Soft-RoCE takes the largest of its own that fits: 1024 for 1500, and 4096 for 9000. */
  async setMtu(mtuBytes) {
    await this.guest.output(`ip link set fabric mtu ${mtuBytes}`);
  }

  /** As if the cable were pulled: the port goes down. */
  async takeLinkDown() {
    await this.guest.output('ip link set fabric down');
  }

  /** As if a switch lost them: the port stays active, and RDMA packets on their way here vanish. */
  async dropPackets({ longerThanBytes = 0 } = {}) {
    await this.guest.output(`nft 'add table inet faults
      add chain inet faults arriving { type filter hook input priority 0; }
      add rule inet faults arriving iifname fabric udp dport 4791 meta length > ${longerThanBytes} drop'`);
  }

  /** Undoes all of the above. */
  async mend() {
    await this.guest.output('nft flush ruleset; ip link set fabric mtu 9000 up');
    await this.setLockedMemory('unlimited');
  }
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Writes the keys and both sides' settings. Returns the path of the client's. */
function writeSshFiles(folder, hosts) {
  mkdirSync(folder);
  const path = (name) => join(folder, name);
  const write = (name, lines) => writeFileSync(path(name), `${lines.join('\n')}\n`);
  for (const key of ['host_key', 'user_key']) {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'lab', '-f', path(key)]);
  }
  const hostKey = readFileSync(path('host_key.pub'), 'utf8').trim();
  write(
    'known_hosts',
    hosts.map(({ sshPort }) => `[127.0.0.1]:${sshPort} ${hostKey}`),
  );
  write('sshd_config', [
    `HostKey "${path('host_key')}"`,
    `AuthorizedKeysFile "${path('user_key.pub')}"`,
    `AllowUsers ${labUser.name}`,
    'AuthenticationMethods publickey',
    'StrictModes no',
    'PidFile /run/sshd.pid',
    'Subsystem sftp internal-sftp',
    `SetEnv "PATH=${dirname(process.execPath)}:/usr/bin:/bin"`,
  ]);
  write('ssh_config', [
    ...hosts.map(({ name, sshPort }) => `Host ${name}\n  Port ${sshPort}`),
    'Host *',
    '  HostName 127.0.0.1',
    `  User ${labUser.name}`,
    `  IdentityFile "${path('user_key')}"`,
    '  IdentitiesOnly yes',
    `  UserKnownHostsFile "${path('known_hosts')}"`,
  ]);
  return path('ssh_config');
}

async function startHost({ name, number, cpus, folder, sshPort, link }) {
  const devices = [
    ['-netdev', `user,id=ssh,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:${sshPort}-:22`],
    ['-device', 'virtio-net-pci,netdev=ssh,romfile='],
    ['-netdev', 'socket,id=fabric,fd=3'],
    ['-device', `virtio-net-pci,netdev=fabric,romfile=,mac=52:54:00:00:01:0${number}`],
  ].flat();
  const guest = await startGuest({ name, folder, cpus, devices, link });
  return new LabHost({ guest, address: `192.0.2.${number}`, sshPort });
}

/** Resolves to `{ hosts, sshConfig }`: lab1 and lab2, and an ssh_config file that logs in to both. */
export async function bootTwoHosts(folder) {
  const ports = await freePorts(2);
  // The fabric is one socket pair, with an end in each QEMU.
  const first = await startHost({ name: 'lab1', number: 1, cpus: 2, folder, sshPort: ports[0], link: 'pipe' });
  const link = first.guest.qemu.stdio[3];
  const second = await startHost({ name: 'lab2', number: 2, cpus: 1, folder, sshPort: ports[1], link });
  link.destroy();

  const hosts = [first, second];
  const sshConfig = writeSshFiles(join(folder, '.ssh'), hosts);
  const setUp = ({ guest, address }) =>
    guest.output(
      `ip link set eth0 up
      ip address add 10.0.2.15/24 dev eth0
      ip link set eth1 name fabric ${softRoceCommands(address)}
      /usr/sbin/sshd -f ${quote(join(folder, '.ssh', 'sshd_config'))}
      until [ -s /run/sshd.pid ]; do sleep 0.1; done`,
      whileBooting,
    );
  await Promise.all(hosts.map(setUp));
  return { hosts, sshConfig };
}
