// The product's own agent, run inside the test's process on a host of the model.
import { PassThrough, Writable } from 'node:stream';
import { serveLeader } from '../../agent/attached.ts';
import type { AgentHost } from '../../agent/host.ts';
import type { FileTree } from '../../agent/inventory/host-files.ts';
import { takeInventory } from '../../agent/inventory/take-inventory.ts';
import type { RpcClient } from '../../agent/protocol/client.ts';
import type { AgentProcess } from '../../src-main/hosts/launcher.ts';
import { type Exit, lostAgent } from '../../src-main/hosts/launching.ts';
import { deferred } from '../../src-shared/common/waiting.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { ServiceTable } from '../../src-shared/wire/rpc-server.ts';
import { modelAddon, type Network } from './addon.ts';
import { DirectLink } from './direct-link.ts';
import { nowNs } from './fabric.ts';
import { inMemory } from './file-tree.ts';
import type { Host } from './hardware.ts';
import { AVAILABLE_KIB, filesOf } from './sysfs.ts';
import { addressesOf } from './verbs-view.ts';

/** A host's agents share it. Its files and its inventory are made again only when it has changed. */
export function agentHostOf(host: Host, network: Network): AgentHost {
  let known: { version: number; tree: FileTree; inventory?: Promise<Inventory> } | undefined;
  const current = () => {
    if (known?.version === host.version) return known;
    known = { version: host.version, tree: inMemory(filesOf(host, (adapter) => network.fabric.totalsOf(adapter))) };
    return known;
  };
  const calls: (keyof FileTree)[] = ['read', 'readBytes', 'list', 'linkTarget', 'realPath', 'access', 'run'];
  const tree = Object.fromEntries(
    calls.map((call) => [call, (path, more) => current().tree[call](path, more as never)]),
  );
  const agentHost: AgentHost = {
    root: '/nonexistent',
    tree: tree as unknown as FileTree,
    addon: modelAddon(host, network),
    nowNs,
    addresses: () =>
      Object.fromEntries(
        Object.entries(addressesOf(host)).map(([name, cidrs]) => [
          name,
          cidrs.map((cidr) => ({ address: cidr.split('/')[0], cidr })),
        ]),
      ),
    availableMemoryBytes: () => AVAILABLE_KIB * 1024,
    takeInventory: () => (current().inventory ??= takeInventory(agentHost.addon, agentHost)),
  };
  return agentHost;
}

export class ModelAgent implements AgentProcess {
  readonly stdin = new Writable().on('finish', () => this.whenThawed(() => this.leaving.resolve('its input ended')));
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  readonly ended: Promise<Problem>;
  isAlive = true;
  private isCutOff = false;
  private readonly link = new DirectLink();
  private readonly leaving = deferred<string>();
  private readonly exited = deferred<Exit>();
  private readonly lost = deferred<Problem>();
  private onThaw: (() => void)[] | undefined;

  constructor(
    readonly host: Host,
    readonly agentHost: AgentHost,
  ) {
    this.ended = Promise.race([this.lost.promise, this.exited.promise.then(lostAgent)]);
  }

  connectDirectly(name: string, addServices: (table: ServiceTable) => void): void {
    addServices(this.link);
    const leader = this.link as unknown as RpcClient;
    void serveLeader(this.agentHost, leader, name, this.leaving.promise).then(() =>
      this.whenThawed(() => this.exit({ status: 0, signal: null })),
    );
  }

  get isFrozen(): boolean {
    return this.onThaw !== undefined;
  }

  hostAnswers(): boolean {
    return !this.host.down && !this.isCutOff;
  }

  async kill(): Promise<void> {
    this.exit({ status: null, signal: 'SIGKILL' });
  }

  /** It says and hears nothing until `thaw`. Its own timers go on, as they would behind a cut management network. */
  freeze(): void {
    this.onThaw ??= [];
    this.link.hold();
  }

  thaw(): void {
    const waiting = this.onThaw ?? [];
    this.onThaw = undefined;
    this.link.release();
    for (const work of waiting) work();
  }

  /** The management network to it is silent until the function that this returns is called. */
  cutOff(): () => void {
    this.isCutOff = true;
    this.freeze();
    return () => {
      this.isCutOff = false;
      this.thaw();
    };
  }

  /** Its SSH connection closes. */
  disconnect(): void {
    this.lost.resolve({ kind: 'lost', code: 'ssh-connection-lost', message: 'the SSH connection was lost.' });
    this.exit({ status: null, signal: 'SIGHUP' });
  }

  /** Its heartbeats go on and it takes commands, but the leader gets none of its other calls. */
  fallSilent(): void {
    this.link.loses = (method) => method !== 'Heartbeat';
  }

  whenThawed(work: () => void): void {
    if (this.onThaw) this.onThaw.push(work);
    else work();
  }

  private exit(exit: Exit): void {
    this.isAlive = false;
    this.link.cut();
    // That ends its traffic, as the kernel would.
    this.leaving.resolve('it was killed');
    this.stderr.end();
    this.exited.resolve(exit);
  }
}
