// An agent that a leader launched. It takes commands, run after run, until the leader goes.
import { hostname } from 'node:os';
import { everyTick, settlesWithin } from '../src-shared/common/waiting.ts';
import { ProblemError, problemsOf } from '../src-shared/model/problem.ts';
import { VERSION } from '../src-shared/model/version.ts';
import type { CommandArguments, CommandName, CommandResult } from '../src-shared/wire/commands.ts';
import type { Command } from '../src-shared/wire/generated/messages.ts';
import { DEFAULT_GRACE_MS } from '../src-shared/wire/grace.ts';
import { toWire } from '../src-shared/wire/status.ts';
import { FollowerRun } from './follower.ts';
import { type AgentHost, inventoryAsked } from './host.ts';
import { log } from './log.ts';
import { readCounters, readHealth } from './probes/counters.ts';
import { type RpcClient, withTicket } from './protocol/client.ts';
import { launchingLeader } from './protocol/verbslab-leader.ts';

/** The kernel frees what a process leaves, so a run that will not stop is not waited for. */
const LAST_RUN_MS = 2000;

type Handlers = { [Name in CommandName]: (args: CommandArguments<Name>) => Promise<CommandResult<Name>> };

/** Resolves when it is time to exit. `ended` says why the leader is out of reach, if the transport knows first. */
export async function serveLeader(
  host: AgentHost,
  leader: RpcClient,
  name: string,
  ended: Promise<string>,
): Promise<void> {
  /** By ticket. A run that has the agent to itself has none. */
  const runs = new Map<number | undefined, { run: FollowerRun; done: Promise<unknown> }>();
  const handlers: Handlers = {
    inventory: (asked) => inventoryAsked(host, asked),
    counters: (place) => readCounters(place, host),
    health: (place) => readHealth(place, host),
    probes: async (orders) => {
      runs.get(undefined)?.run.changeProbes(orders);
      return null;
    },
    join: async ({ ticket, ...member }) => {
      if (runs.has(ticket))
        throw new ProblemError({ kind: 'protocol', code: 'agent-busy', message: 'is still busy with the last run.' });
      const client = ticket === undefined ? leader : withTicket(leader, ticket);
      const run = new FollowerRun({ host, client, leaderFor: launchingLeader, ...member });
      const done = run.run();
      runs.set(ticket, { run, done });
      await done.finally(() => runs.delete(ticket));
      return null;
    },
    abort: async ({ ticket }) => {
      runs.get(ticket)?.run.abort({ kind: 'interrupted', code: 'run-ended', message: 'The leader ended the run.' });
      return null;
    },
  };

  const stream = leader.open('Attach');
  const answer = async ({ id, name: command, argumentsJson }: Command): Promise<void> => {
    try {
      if (!Object.hasOwn(handlers, command))
        throw new ProblemError({
          kind: 'protocol',
          code: 'unknown-command',
          message: `knows no command "${command}".`,
        });
      const handler = handlers[command as CommandName] as (args: unknown) => Promise<unknown>;
      stream.write({ reply: { id, resultJson: JSON.stringify(await handler(JSON.parse(argumentsJson))) } });
    } catch (error) {
      stream.write({ reply: { id, problem: toWire(problemsOf(error)[0]) } });
    }
  };
  let stopWatching = (): void => {};
  const why = await new Promise<string>((resolve) => {
    let silentMs = 0;
    let graceMs = DEFAULT_GRACE_MS;
    stopWatching = everyTick(500, (elapsedMs) => {
      silentMs += elapsedMs;
      if (silentMs >= graceMs) resolve(`the leader has been silent for ${graceMs / 1000} s`);
    });
    stream.on('data', (command: Command) => {
      silentMs = 0;
      graceMs = command.graceMs || graceMs;
      if (command.id !== 0) void answer(command);
    });
    stream
      .on('end', () => resolve('the leader is done'))
      .on('error', () => resolve('the connection to the leader ended'));
    stream.write({ hello: { name, version: VERSION, pid: process.pid, hostname: hostname() } });
    void ended.then(resolve);
  });
  stopWatching();
  log(`leaving: ${why}`);
  for (const { run } of runs.values())
    run.abort({ kind: 'lost', code: 'leader-lost', message: `had to leave the run (${why}).` });
  if (runs.size > 0) await settlesWithin(Promise.all([...runs.values()].map(({ done }) => done)), LAST_RUN_MS);
}
