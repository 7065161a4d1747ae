// Followers on the nodes of the Slurm allocation that this process is in.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Deferred, deferred, settlesWithin } from '../../../src-shared/common/waiting.ts';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import { type Problem, ProblemError } from '../../../src-shared/model/problem.ts';
import { DEFAULT_GRACE_MS } from '../../../src-shared/wire/grace.ts';
import { agentIdentity, nodeIdentity } from '../../../src-shared/wire/slurm-link.ts';
import { chosenHosts } from '../absent-hosts.ts';
import { throwIfInterrupted } from '../failures.ts';
import type { AgentProcess } from '../launcher.ts';
import type { HostLauncher } from '../launching.ts';
import { type HostSource, refuseIfTooFew, startFollowers } from '../start-followers.ts';
import { type Allocation, readAllocation, slurmTarget } from './allocation.ts';
import { GuardedPort } from './guarded-port.ts';
import { NodeLink } from './node-link.ts';
import { Step } from './step.ts';

/** Prologs can be slow. */
const DIAL_IN_MS = 120_000;
/** What srun has to say of a node comes a little after its connection closes. */
const LAST_WORDS_MS = 300;

const SOURCE: HostSource = {
  name: 'the allocation',
  unit: 'node',
  remedy: 'Ask Slurm for more nodes, use --device all for a follower on each adapter, or lower group_size.',
};

/** The keepers on some nodes. */
class Keepers {
  readonly #port = new GuardedPort();
  readonly #links = new Map<string, Deferred<NodeLink>>();
  readonly #failures = new Map<string, string>();
  #step: Step | undefined;
  #lastAgentId = 0;

  async start(allocation: Allocation, nodes: readonly string[], graceMs: number): Promise<void> {
    const port = await this.#port.listen(allocation.port);
    for (const node of nodes) {
      const link = deferred<NodeLink>();
      this.#links.set(node, link);
      void this.#port
        .expect(nodeIdentity(node))
        .then((socket) => link.resolve(new NodeLink(socket, graceMs, () => this.#whyLost(node))));
    }
    const onNodeFailed = (node: string, message: string): void => {
      this.#failures.set(node, message);
      this.#links.get(node)?.reject(new ProblemError({ kind: 'deploy', code: 'slurm-node-failed', message }));
    };
    this.#step = new Step({ allocation, nodes, port, token: this.#port.token, onNodeFailed });
    // It is no one node's fault, and so is told once.
    void this.#step.ended.then((ending) => this.giveUp(new ProblemError({ ...ending, host: allocation.nodeList })));
  }

  /** Stops waiting for the nodes that have not dialled in. */
  giveUp(error: ProblemError): void {
    for (const link of this.#links.values()) link.reject(error);
  }

  async startAgent(node: string, env: Readonly<Record<string, string>> = {}): Promise<AgentProcess> {
    const link = this.#links.get(node)?.promise;
    if (!link || !this.#step) throw new Error(`${node} has no keeper.`);
    if (!(await settlesWithin(link, DIAL_IN_MS))) {
      const message = this.#step.quotedIn(`did not connect to the leader within ${DIAL_IN_MS / 1000} s.`);
      throw new ProblemError({
        kind: 'timeout',
        code: 'slurm-node-silent',
        message,
        remedy: `Look at \`scontrol show node ${node}\`.`,
      });
    }
    const id = ++this.#lastAgentId;
    return (await link).start(id, env, this.#port.expect(agentIdentity(id)));
  }

  async close(): Promise<void> {
    this.#port.close();
    await this.#step?.stop();
  }

  async #whyLost(node: string): Promise<Problem> {
    await sleep(LAST_WORDS_MS, undefined, { ref: false });
    const unexplained = 'its connection to the leader closed: the node is down, or Slurm ended its task.';
    return {
      kind: 'lost',
      code: 'slurm-node-lost',
      message: this.#failures.get(node) ?? this.#step?.quotedIn(unexplained) ?? unexplained,
    };
  }
}

/** Throws an 'input' ProblemError outside an allocation. */
export function slurmLauncher(fabric: FabricSettings, graceMs = DEFAULT_GRACE_MS): HostLauncher {
  const allocation = readAllocation(process.env);
  const { nodes } = allocation;
  let keepers = new Keepers();
  return {
    description: slurmTarget(allocation),
    async launch(context) {
      const { groupSize, signal } = context;
      const place = { hosts: nodes.map((name) => ({ name })), fabric, source: SOURCE };
      throwIfInterrupted(signal);
      refuseIfTooFew(place, groupSize);
      keepers = new Keepers();
      const chosen = chosenHosts(place.hosts, context).map(({ name }) => name);
      await keepers.start(allocation, context.skipFailedHosts ? chosen : chosen.slice(0, groupSize), graceMs);
      const stop = (): void =>
        keepers.giveUp(new ProblemError({ kind: 'interrupted', code: 'interrupted', message: 'Interrupted.' }));
      signal.addEventListener('abort', stop);
      try {
        throwIfInterrupted(signal);
        return await startFollowers(place, context, {
          async first({ name }, logName, report) {
            const process = await keepers.startAgent(name);
            report({ step: 'starting' });
            return { agent: await context.adopt(process, logName), address: undefined };
          },
          another: (name) => keepers.startAgent(name),
        });
      } finally {
        signal.removeEventListener('abort', stop);
      }
    },
    wantedHosts: (groupSize) =>
      nodes.slice(0, groupSize).map((name) => ({ name, ssh: { hostname: name, port: 22, direct: false } })),
    startAgent: (node, env) => keepers.startAgent(node, env),
    close: () => keepers.close(),
  };
}
