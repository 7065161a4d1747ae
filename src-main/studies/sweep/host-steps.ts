// One trial's commands and files, on the hosts.
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NS_PER_MS, NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { counted } from '../../../src-shared/common/units.ts';
import {
  type HostCall,
  type Procedure,
  type Stage,
  stageNames,
  stages,
} from '../../../src-shared/model/campaigns/plan.ts';
import type { CommandTime } from '../../../src-shared/model/campaigns/record.ts';
import { inputError, type Problem, ProblemError, problemsOf, throwIfAny } from '../../../src-shared/model/problem.ts';
import { baseNameOf } from '../../experiment/expand/procedures.ts';
import { allOrProblems } from '../../hosts/all-or-problems.ts';
import { throwIfInterrupted } from '../../hosts/failures.ts';
import { describeExit } from '../../hosts/launching.ts';
import { complaintOf } from '../../hosts/remote/connected-host.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import type { Machine } from '../../session/machines.ts';
import { keepableName } from '../../storage/platform.ts';

export const TRANSFER_TIMEOUT_MS = 600_000;

export interface StepContext {
  machines: readonly Machine[];
  /** On this computer, every place in `on_hosts` means the one machine. */
  isLocal: boolean;
  /** Each machine's working folder. */
  folders: readonly string[];
  procedure: Procedure;
  /** Beside the procedure's own. */
  env: Record<string, string>;
  onEvent: (event: RunEvent) => void;
}

export function usesHosts(procedure: Procedure): boolean {
  return [...stages, 'send' as const, 'fetch' as const].some((part) => procedure[part].length > 0);
}

/** sudo drops the environment, and what it starts is beyond our kill, so that gets both from inside. */
function argvOf({ args, sudo, timeLimitNs }: HostCall, env: Record<string, string>): [string, ...string[]] {
  if (!sudo) return args;
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    'sudo',
    '-n',
    'env',
    ...settings,
    'timeout',
    '-s',
    'KILL',
    String(Math.ceil(timeLimitNs / NS_PER_SECOND) + 1),
    ...args,
  ];
}

export class HostSteps {
  constructor(private readonly context: StepContext) {}

  /** `from` is the campaign's folder. */
  async send(from: string, signal: AbortSignal): Promise<void> {
    await this.onEach(async (machine, folder) => {
      for (const file of this.context.procedure.send) {
        await machine.upload(resolve(from, file.from), `${folder}/${file.to}`, {
          timeoutMs: TRANSFER_TIMEOUT_MS,
          signal,
        });
      }
    });
  }

  /** Into `fetched/HOST` of the run's folder. A file that is missing gets a warning. */
  async fetch(runFolder: string, signal: AbortSignal): Promise<void> {
    await this.onEach(async (machine, folder) => {
      const into = join(runFolder, 'fetched', keepableName(machine.name.replace(/[^\w.-]/g, '_')));
      for (const path of this.context.procedure.fetch) {
        await mkdir(into, { recursive: true });
        const from = /^(\/|~\/)/.test(path) ? path : `${folder}/${path}`;
        await machine
          .download(from, join(into, keepableName(baseNameOf(path))), { timeoutMs: TRANSFER_TIMEOUT_MS, signal })
          .catch((error: unknown) => {
            throwIfInterrupted(signal);
            this.context.onEvent({ type: 'warning', warning: problemsOf(error)[0] });
          });
      }
    });
  }

  /** One command after another, each on all its hosts at once, until one fails. */
  async inTurn(stage: Stage, signal: AbortSignal): Promise<void> {
    for (const call of this.context.procedure[stage]) await allOrProblems(this.start(stage, call, signal));
  }

  /** Nothing stops it, and every command runs even if an earlier one fails. */
  async tearDown(): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (const call of this.context.procedure.tearDown) {
      await allOrProblems(this.start('tearDown', call)).catch((error: unknown) => problems.push(...problemsOf(error)));
    }
    return problems;
  }

  /** Side by side, as a server and its client. One that fails stops the others, which may be waiting for it. */
  async time(signal: AbortSignal): Promise<CommandTime[]> {
    const failed = new AbortController();
    const either = AbortSignal.any([signal, failed.signal]);
    const problems: Problem[] = [];
    const times = this.context.procedure.timedCommand.flatMap((call, command) =>
      this.start('timedCommand', call, either).map((running) =>
        running.then(
          (time) => [{ command, ...time }],
          (error: unknown) => {
            if (!failed.signal.aborted) problems.push(...problemsOf(error));
            failed.abort();
            return [];
          },
        ),
      ),
    );
    const all = (await Promise.all(times)).flat();
    throwIfAny(problems);
    return all;
  }

  private onEach(work: (machine: Machine, folder: string) => Promise<void>): Promise<unknown> {
    const { machines, folders } = this.context;
    return allOrProblems(machines.map((machine, index) => work(machine, folders[index] ?? '')));
  }

  private start(stage: Stage, call: HostCall, signal?: AbortSignal): Promise<Omit<CommandTime, 'command'>>[] {
    const { machines, isLocal } = this.context;
    const places = isLocal || call.onHosts.length === 0 ? [...machines.keys()] : [...new Set(call.onHosts)];
    return places.map(async (index) => {
      const machine = machines[index];
      if (!machine)
        throw inputError(
          `on_hosts names host ${index}, counting from 0, but the campaign uses only ${counted(machines.length, 'host')}.`,
        );
      if (call.delayNs > 0)
        await sleep(call.delayNs / NS_PER_MS, undefined, { signal }).catch(() => throwIfInterrupted(signal));
      return { host: machine.name, elapsedNs: await this.runOn(machine, index, { stage, call, signal }) };
    });
  }

  private async runOn(
    machine: Machine,
    index: number,
    { stage, call, signal }: { stage: Stage; call: HostCall; signal?: AbortSignal },
  ): Promise<number> {
    const { machines, folders, procedure, onEvent } = this.context;
    const host = machine.name;
    const hosts = machines.map(({ name }) => name).join(' ');
    const env = {
      ...this.context.env,
      VERBSLAB_HOST: host,
      VERBSLAB_HOST_INDEX: String(index),
      VERBSLAB_HOSTS: hosts,
      ...procedure.env,
    };
    const log = (text: string) => onEvent({ type: 'log', name: `${host}.${stageNames[stage]}`, text });
    const heading = `$ ${JSON.stringify(call.args)}${call.sudo ? ' with sudo' : ''}\n`;
    const startMs = performance.now();
    const outcome = await machine
      .run(argvOf(call, env), { env, cwd: folders[index], timeoutMs: call.timeLimitNs / NS_PER_MS, signal })
      .catch((error: unknown) => {
        const [problem] = problemsOf(error);
        log(`${heading}[${problem.message}]\n`);
        throwIfInterrupted(signal);
        const remedy = problem.kind === 'timeout' ? 'Give it a longer time_limit.' : problem.remedy;
        throw new ProblemError({ ...problem, host, message: `${stageNames[stage]}: ${problem.message}`, remedy });
      });
    const elapsedNs = Math.round((performance.now() - startMs) * NS_PER_MS);
    log(`${heading}${outcome.stdout}${outcome.stderr}[${describeExit(outcome)}]\n`);
    if (outcome.status === 0) return elapsedNs;
    const said = (outcome.stderr || outcome.stdout).trim() && ` It said: ${complaintOf(outcome)}`;
    throw new ProblemError({
      kind: 'command',
      code: 'command-failed',
      host,
      message: `${stageNames[stage]}: ${call.args[0]} ${describeExit(outcome)}${said}`,
    });
  }
}
