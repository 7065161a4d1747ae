// The seam between the leader and the ways of starting agents.
import type { Readable, Writable } from 'node:stream';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { HostProgress } from '../../src-shared/model/runs/state.ts';
import type { CommandArguments, CommandName, CommandResult } from '../../src-shared/wire/commands.ts';
import type { ServiceTable } from '../../src-shared/wire/rpc-server.ts';

/** A started `node agent.cjs --stdio`, here or on another host. */
export interface AgentProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once the process is gone or out of reach, saying how: "was killed by SIGKILL." */
  ended: Promise<Problem>;
  /** Ends the process even if it is frozen. `pid` is the agent's own word, if it got to say. Never rejects. */
  kill(pid: number | undefined): Promise<void>;
  /**
   * Whether its host was heard from in the last three seconds. It is called often, and must do no work. No transport
   * ends an agent's connection for silence, since the leader decides how long to wait.
   */
  hostAnswers?: () => boolean;
  /**
   * For an agent inside the leader's process, which calls the leader's handlers and leaves `stdout` unused. It is
   * given its name and the way to get those handlers.
   */
  connectDirectly?(name: string, addServices: (table: ServiceTable) => void): void;
}

/** One follower's place. */
export interface FollowerSpec {
  /** Unique in the cluster: `gpu07`, or `gpu07/mlx5_1` where a host has several. */
  alias: string;
  /** The host's name in its list. */
  host: string;
  /** The host's rack or leaf, if the list gives it. */
  group?: string;
  settings: FabricSettings;
}

export type { HostProgress };

/** A launched agent that has said hello. It lives across runs. */
export interface Agent {
  /** Rejects with a ProblemError if the agent refuses, is gone, or misses the deadline. */
  ask<Name extends CommandName>(
    name: Name,
    args: CommandArguments<Name>,
    timeoutMs: number,
  ): Promise<CommandResult<Name>>;
  readonly ended: Promise<Problem>;
  /** Asks it to leave, and kills it if it does not. Resolves once its log is complete. */
  dismiss(): Promise<void>;
}

export interface Member extends FollowerSpec {
  agent: Agent;
}

/** Which of a launcher's hosts to go without. A warning names each of them. */
export interface HostChoice {
  exclude?: readonly string[] | undefined;
  /** Those that cannot be reached, or have no adapter to use. */
  skipFailedHosts?: boolean | undefined;
  /** All but these hosts, and the hosts of these aliases. */
  only?: readonly string[] | undefined;
}

/** What a launcher is given to do its work. */
export interface LaunchContext extends HostChoice {
  /** How many followers the config wants. Undefined means all that the hosts have. */
  groupSize: number | undefined;
  signal: AbortSignal;
  /**
   * Connects a started process to the leader, and keeps its standard error under `logName`. Rejects,
   * quoting that log, if the agent ends or stays silent first.
   */
  adopt(process: AgentProcess, logName: string): Promise<Agent>;
  onProgress(progress: HostProgress): void;
  onWarning(warning: Problem): void;
  /** If given, it gets each bad host's problems, and the launch goes on with the other hosts. */
  onHostFailed?(problems: readonly Problem[]): void;
}

/** A host that a launcher is about to use. With no `ssh`, it is this computer. */
export interface WantedHost {
  name: string;
  /** `direct` is false behind a jump host or proxy, where this computer's DNS says nothing about it. */
  ssh?: { hostname: string; port: number; direct: boolean };
}

/** Starts agents somewhere: on this computer, over SSH, or through a scheduler. */
export interface Launcher {
  /** For the run's record and its history: `local`, or the HOSTS that the user gave. */
  readonly description: string;
  /** Its followers stand in for any hosts, and take whatever aliases the experiment names. */
  readonly isLocal?: boolean;
  /** Resolves to the followers in id order. Rejects with a ProblemError that names every bad host. */
  launch(context: LaunchContext): Promise<Member[]>;
  /** Called once the agents are dismissed, whether or not `launch` succeeded. Never rejects. */
  close(): Promise<void>;
}
