// A small cluster in network namespaces: each host has a real sshd, a shaped link to one bridge, and a free link
// to another for SSH. It all lives in a user namespace, so it needs no root and changes nothing on the machine.
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { cliPath, startCli } from './cli.ts';
import { holdNetwork } from './network-holder.mjs';
import { lacksSshd, sshLab } from './sshd.ts';
import { lacks, skipBecause } from './tools.ts';

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
const MTU_BYTES = 9000;

const shaping = (device: string, mbps: number) =>
  `tc qdisc replace dev ${device} root tbf rate ${mbps}mbit burst 256kb latency 50ms`;

/** For `describe.skipIf`. */
export function lacksNamespaces(): boolean {
  if (lacksSshd() || lacks('iproute2')) return true;
  const script = `ip link add hub type bridge; ip link add end type veth; ${shaping('end', 1)}`;
  const { status, error, stderr } = spawnSync('unshare', ['-rn', 'sh', '-ec', script], { env, encoding: 'utf8' });
  return skipBecause(status !== 0 && `cannot make network namespaces with a bridge, veth and tbf: ${error ?? stderr}`);
}

/** A network namespace, which lasts until the test or this process ends. */
async function testNetwork(command: string[]) {
  const network = await holdNetwork(command);
  onTestFinished(network.release);
  return network;
}

/** Hosts n1, n2 and so on, whose links each carry `mbps` both ways. With `racks`, the list names rack1, rack2 and so on. */
export async function namespaceCluster(count: number, mbps: number, racks?: { size: number; uplinkMbps: number }) {
  const lab = sshLab();
  const hub = await testNetwork(['unshare', '-rn']);
  hub.run(`ip link add fabric up type bridge; ip link add ssh up type bridge
    ip address add 198.51.100.254/24 dev ssh; ip link set lo up`);
  const rackOf = (number: number) => racks && `rack${Math.ceil(number / racks.size)}`;
  const limitUplink = (rack: string, to: number) =>
    hub.run(`${shaping(`${rack}-up`, to)}; ${shaping(`${rack}-down`, to)}`);
  for (let first = 1; racks && first <= count; first += racks.size) {
    const rack = rackOf(first) as string;
    hub.run(`ip link add ${rack} up type bridge
      ip link add ${rack}-up mtu ${MTU_BYTES} type veth peer name ${rack}-down mtu ${MTU_BYTES}
      ip link set ${rack}-up master ${rack} up; ip link set ${rack}-down master fabric up`);
    limitUplink(rack, racks.uplinkMbps);
  }
  const addHost = async (number: number) => {
    const [name, address] = [`n${number}`, `192.0.2.${number}`];
    const own = await testNetwork([...hub.enter, 'unshare', '-n']);
    hub.run(`ip link add ${name} mtu ${MTU_BYTES} type veth peer name eth1 mtu ${MTU_BYTES} netns ${own.pid}
      ip link add ${name}-ssh type veth peer name eth0 netns ${own.pid}
      ip link set ${name} master ${rackOf(number) ?? 'fabric'} up; ip link set ${name}-ssh master ssh up; ${shaping(name, mbps)}`);
    own.run(`ip address add 198.51.100.${number}/24 dev eth0; ip address add ${address}/24 dev eth1
      for link in lo eth0 eth1; do ip link set $link up; done; ${shaping('eth1', mbps)}`);
    const server = await lab.addHost(name, { enter: own.enter, address: `198.51.100.${number}` });
    return {
      address,
      agents: server.agents,
      limitSending: (to: number) => own.run(shaping('eth1', to)),
      limitReceiving: (to: number) => hub.run(shaping(name, to)),
      /** What it sends there vanishes without a word, as to an adapter that nobody has. */
      loseTrafficTo: (other: { address: string }) =>
        own.run(`ip neighbour replace ${other.address} lladdr 02:00:00:00:00:01 dev eth1`),
      /** As if its cable were pulled, or plugged in again. */
      setLink: (state: 'up' | 'down') => hub.run(`ip link set ${name} ${state}`),
      sentBytes: () => Number(/eth1:(?:\s*\d+){8}\s+(\d+)/.exec(readFileSync(`/proc/${own.pid}/net/dev`, 'utf8'))?.[1]),
      /** Its switch port drops larger frames. */
      limitPortMtu: (bytes: number) => hub.run(`ip link set ${name} mtu ${bytes}`),
    };
  };
  const hosts = await Promise.all(Array.from({ length: count }, (_, index) => addHost(index + 1)));
  const list = join(lab.folder, 'hosts.csv');
  writeFileSync(
    list,
    `host,fabric address,rack\n${hosts.map(({ address }, index) => `n${index + 1},${address},${rackOf(index + 1) ?? ''}\n`).join('')}`,
  );

  /** Runs the built program on all the hosts. */
  async function cli(args: string[]) {
    const command = [...hub.enter.slice(1), process.execPath, cliPath, ...args, ...lab.target(list)];
    const running = promisify(execFile)(hub.enter[0], command, { env: { ...env, ...lab.env } });
    onTestFinished(() => void running.child.kill('SIGKILL'));
    const { code = 0, stdout, stderr } = await running.catch((failure) => failure);
    return { status: code, stdout, stderr };
  }
  /** For a program that is watched or killed while it runs. `target` are the flags that name the hosts. */
  const start = (args: string[], home: string) =>
    startCli(args, { env: { PATH: env.PATH, ...lab.env, VERBSLAB_HOME: home }, under: hub.enter });
  return { hosts, cli, start, target: lab.target(list), limitUplink };
}
