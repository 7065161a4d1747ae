// The fast level: agents that speak no protocol. The leader's own state machine drives each run.
import { inventoryAsked } from '../../agent/host.ts';
import { readCounters, readHealth } from '../../agent/probes/counters.ts';
import type { Agent, Launcher, Member } from '../../src-main/hosts/launcher.ts';
import { Cluster, type OpenCluster } from '../../src-main/leader/cluster.ts';
import { formGroup } from '../../src-main/leader/follower-ids.ts';
import type { RunEnding } from '../../src-main/leader/run-events.ts';
import { driveRun } from '../../src-main/leader/run-machine.ts';
import { type RunRequest, RunState } from '../../src-main/leader/run-state.ts';
import { deferred, settlesWithin } from '../../src-shared/common/waiting.ts';
import { type Problem, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import { DEFAULT_GRACE_MS } from '../../src-shared/wire/grace.ts';
import type { Network } from './addon.ts';
import type { ModelAgent } from './agent.ts';
import { StandInRun } from './stand-in-run.ts';

/** The launcher's agent, which is never connected. It still says whether it is frozen or has been killed. */
class StandIn implements Agent {
  readonly ended: Promise<Problem>;
  readonly endListeners = new Set<(ending: Problem) => void>();
  ending: Problem | undefined;

  private readonly abandoned = deferred<Problem>();

  constructor(readonly process: ModelAgent) {
    this.ended = Promise.race([process.ended, this.abandoned.promise]);
    void this.ended.then((ending) => {
      this.ending = ending;
      for (const listener of this.endListeners) listener(ending);
    });
  }

  async ask(name, place, timeoutMs: number) {
    const { process } = this;
    const handle = {
      inventory: () => inventoryAsked(process.agentHost, place),
      counters: readCounters,
      health: readHealth,
    }[name];
    if (!handle) throw new Error(`A stand-in takes no command "${name}".`);
    if (this.ending) throw new ProblemError(this.ending);
    const answer = new Promise<void>((resolve) => process.whenThawed(resolve)).then<unknown>(() =>
      handle(place, process.agentHost),
    );
    if (await settlesWithin(answer, timeoutMs)) return answer as Promise<never>;
    const message = `did not answer "${name}" within ${timeoutMs / 1000} s.`;
    throw new ProblemError({ kind: 'timeout', code: 'agent-command-timeout', message });
  }

  abandon(why: Problem): Promise<void> {
    this.abandoned.resolve(why);
    return this.dismiss();
  }

  dismiss(): Promise<void> {
    return this.process.kill();
  }
}

async function runAmong(
  members: readonly Member[],
  request: RunRequest,
  network: Network,
  graceMs = DEFAULT_GRACE_MS,
): Promise<RunEnding> {
  if (request.probes?.length) throw new Error('Stand-ins run no probes.');
  const { experiment, numbered } = formGroup(request.experiment, members, false);
  const agents = numbered.map(({ member }) => member.agent as StandIn);
  const run = new RunState(
    { ...request, experiment },
    {
      launched: numbered.map(({ identity }) => identity),
      heartbeats: true,
      links: { graceMs, hostAnswers: (id) => agents[id].process.hostAnswers() },
    },
  );
  const listeners = agents.map((_agent, id) => (ending: Problem) => run.lose(id, ending));
  for (const [id, agent] of agents.entries()) {
    agent.endListeners.add(listeners[id]);
    if (agent.ending) run.lose(id, agent.ending);
  }
  const followers = numbered.map(({ member }, id) => ({ agent: agents[id].process, settings: member.settings }));
  const played = new StandInRun(run, followers, network);
  const [ending] = await Promise.all([driveRun(run, { sentBytes: 0, receivedBytes: 0 }), played.play()]);
  for (const [id, agent] of agents.entries()) agent.endListeners.delete(listeners[id]);
  await Promise.all([played.end(), ...[...run.losses].map(([id, loss]) => agents[id].abandon(loss))]);
  return ending;
}

/** For `ConductOptions`, beside `model.launcher()`. */
export function standInsOn(network: Network): OpenCluster {
  return async (launcher, options) => {
    const agents: StandIn[] = [];
    const adopt = async (process) => agents[agents.push(new StandIn(process)) - 1];
    const launch: Launcher['launch'] = (context) => launcher.launch({ ...context, adopt });
    const cluster = await Cluster.open({ ...launcher, launch }, options);
    return {
      members: cluster.members,
      run: (request) =>
        runAmong(request.members ?? cluster.members, request, network, options.graceMs).catch((error: unknown) => ({
          outcome: 'failed',
          problems: [...problemsOf(error)],
          burstTimes: {},
        })),
      async replace(member, process) {
        member.agent = await adopt(process);
      },
      async close() {
        await Promise.all(agents.map((agent) => agent.dismiss()));
        await cluster.close();
      },
    };
  };
}
