// A model cluster in memory: `const model = modelCluster({ hosts: 8, layout: 'routed-roce' })`. See docs/testing.md.

import { onTestFinished } from 'vitest';
import type { AgentHost } from '../../agent/host.ts';
import { sendLogTo } from '../../agent/log.ts';
import type { HostLauncher } from '../../src-main/hosts/launching.ts';
import { refuseIfTooFew, startFollowers } from '../../src-main/hosts/start-followers.ts';
import { entryOf } from '../../src-shared/common/collections.ts';
import type { HostEntry } from '../../src-shared/model/hosts/host-list.ts';
import type { FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import type { Network } from './addon.ts';
import { agentHostOf, ModelAgent } from './agent.ts';
import { ModelClock } from './clock.ts';
import { Fabric } from './fabric.ts';
import { type Fault, plant } from './faults.ts';
import { type Description, Hardware, type Host } from './hardware.ts';

/** The hardware and its fabric. It needs no clock until a launcher is made. */
export class ModelCluster extends Hardware {
  readonly fabric: Fabric;
  /** Every agent that was started, in order. */
  readonly agents: ModelAgent[] = [];
  readonly network: Network;
  private readonly agentHosts = new Map<Host, AgentHost>();

  constructor(description: Description) {
    super(description);
    this.fabric = new Fabric(description.seed ?? 1, description.noise ?? 0);
    this.network = { fabric: this.fabric, queuePairs: new Map(), lastNumber: 0x100 };
    for (const fault of description.faults ?? []) plant(this, fault);
  }

  get clock(): ModelClock {
    return clockOfThisTest().clock;
  }

  /** What all the agents of this test have logged. */
  get log(): string[] {
    return clockOfThisTest().log;
  }

  /** From now on. Returns the way to mend it. */
  inject(fault: Fault): () => void {
    const mend = this.fabric.change(() => plant(this, fault));
    const cutOff = fault.kind === 'host-down' ? this.agentsOn(fault.host) : [];
    for (const agent of cutOff) agent.freeze();
    return () => {
      this.fabric.change(mend);
      for (const agent of cutOff) void agent.kill();
    };
  }

  /** Those that are alive, in the order in which they were started. */
  agentsOn(hostName: string): ModelAgent[] {
    return this.agents.filter(({ host, isAlive }) => isAlive && host === this.host(hostName));
  }

  inventoryOf(hostName: string): Promise<Inventory> {
    return this.agentHostOf(this.host(hostName)).takeInventory();
  }

  /** In place of the SSH launcher. `fabric` is what the flags would give. From here on the test runs on the model's clock. */
  launcher(
    fabric: FabricSettings = {},
    hosts: (string | HostEntry)[] = this.hosts.map(({ name }) => name),
  ): HostLauncher {
    clockOfThisTest();
    const source = { name: 'the model cluster', unit: 'host', remedy: 'Describe more hosts.' };
    const place = { hosts: hosts.map((host) => (typeof host === 'string' ? { name: host } : host)), fabric, source };
    const start = async (name: string) => this.startAgent(this.host(name));
    return {
      description: 'model',
      async launch(context) {
        refuseIfTooFew(place, context.groupSize);
        return startFollowers(place, context, {
          first: async ({ name }, logName) => ({
            agent: await context.adopt(await start(name), logName),
            address: undefined,
          }),
          another: start,
        });
      },
      wantedHosts: () => [],
      startAgent: start,
      async close() {},
    };
  }

  private agentHostOf(host: Host): AgentHost {
    return entryOf(this.agentHosts, host, () => agentHostOf(host, this.network));
  }

  private startAgent(host: Host): ModelAgent {
    if (host.down) {
      throw new ProblemError({ kind: 'ssh', code: 'host-unreachable', host: host.name, message: 'does not answer.' });
    }
    const agent = new ModelAgent(host, this.agentHostOf(host));
    this.agents.push(agent);
    return agent;
  }
}

let running: { clock: ModelClock; log: string[] } | undefined;

/** All the clusters of one test share a clock, which stops when the test ends. */
function clockOfThisTest() {
  if (running) return running;
  const started = { clock: new ModelClock(), log: [] as string[] };
  sendLogTo((line) => started.log.push(line));
  onTestFinished(() => {
    started.clock.stop();
    running = undefined;
  });
  running = started;
  return started;
}

export const modelCluster = (description: Description) => new ModelCluster(description);
