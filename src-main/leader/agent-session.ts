// One launched agent, from its first byte to its exit.
import { randomUUID } from 'node:crypto';
import { Duplex, type Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { ServerDuplexStream } from '@grpc/grpc-js';
import { type Deferred, deferred, settlesWithin } from '../../src-shared/common/waiting.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import {
  AGENT_GREETING,
  AGENT_NAME_LENGTH,
  type CommandArguments,
  type CommandName,
  type CommandResult,
} from '../../src-shared/wire/commands.ts';
import type { AgentHello, AgentMessage, Command } from '../../src-shared/wire/generated/messages.ts';
import type { ServiceTable } from '../../src-shared/wire/rpc-server.ts';
import { fromWire } from '../../src-shared/wire/status.ts';
import type { Agent, AgentProcess } from '../hosts/launcher.ts';
import type { Link } from './link-watch.ts';

export type AttachStream = ServerDuplexStream<AgentMessage, Init<Command>>;

/** The leader's side of a new agent's connection. */
export interface LeaderEnd {
  /** An agent that says hello under this name is this session's. */
  expect(name: string): void;
  inject(connection: Duplex): void;
  addServices(table: ServiceTable): void;
}

export interface SessionOptions {
  graceMs: number;
  onLog: (text: string) => void;
  /** Gives the ending as it should be told. */
  explain: (ending: Problem) => Problem;
}

const DISMISSED: Problem = { kind: 'lost', code: 'agent-dismissed', message: 'has been dismissed.' };

/** Long enough for many agents starting at once on a slow host. */
const HELLO_MS = 60_000;
const LEAVE_MS = 3000;
const LAST_OUTPUT_MS = 500;
const QUOTED_LOG_CHARACTERS = 600;

/** Skips what a login script printed, and resolves to the agent's name. The stream is left just after it. */
function readGreeting(stdout: Readable): Promise<string> {
  const wanted = AGENT_GREETING.length + AGENT_NAME_LENGTH;
  return new Promise((resolve) => {
    let seen = Buffer.alloc(0);
    const onData = (chunk: Buffer): void => {
      seen = Buffer.concat([seen.subarray(-wanted), chunk]);
      const at = seen.indexOf(AGENT_GREETING);
      if (at < 0 || seen.length < at + wanted) return;
      stdout.off('data', onData).pause();
      stdout.unshift(seen.subarray(at + wanted));
      resolve(seen.toString('latin1', at + AGENT_GREETING.length, at + wanted));
    };
    stdout.on('data', onData);
  });
}

function connectionOf({ stdin, stdout }: AgentProcess): Duplex {
  const connection = new Duplex({
    read: () => void stdout.resume(),
    // HTTP/2 writes many small pieces at once, and each would be a system call or an SSH packet.
    // A failed write means that the agent is gone, which `ended` explains better.
    writev: (pieces, done) => void stdin.write(Buffer.concat(pieces.map(({ chunk }) => chunk as Buffer)), () => done()),
  });
  stdout.on('data', (chunk: Buffer) => {
    if (!connection.destroyed && !connection.push(chunk)) stdout.pause();
  });
  connection.on('close', () => stdout.resume()).on('error', () => {});
  return connection;
}

export class AgentSession implements Agent, Link {
  readonly ended: Promise<Problem>;
  /** Set when it has stopped answering, so that dismissing it need not wait. */
  private unresponsive = false;
  private readonly process: AgentProcess;
  private readonly graceMs: number;
  private readonly abandoned = deferred<Problem>();
  private readonly attached = deferred();
  private readonly logEnded = deferred();
  private readonly pending = new Map<number, Deferred<unknown>>();
  private readonly endListeners = new Set<(ending: Problem) => void>();
  private stream: AttachStream | undefined;
  private hello: AgentHello | undefined;
  private ending: Problem | undefined;
  private logTail = '';
  private lastId = 0;
  private dismissal: Promise<void> | undefined;

  constructor(process: AgentProcess, { graceMs, onLog, explain }: SessionOptions) {
    this.process = process;
    this.graceMs = graceMs;
    this.ended = Promise.race([process.ended, this.abandoned.promise]).then(explain);
    const decoder = new StringDecoder();
    process.stderr.on('data', (chunk: Buffer) => {
      const text = decoder.write(chunk);
      this.logTail = (this.logTail + text).slice(-QUOTED_LOG_CHARACTERS);
      onLog(text);
    });
    for (const event of ['end', 'close', 'error']) process.stderr.on(event, () => this.logEnded.resolve());
    for (const stream of [process.stdin, process.stdout]) stream.on('error', () => {});
    void this.ended.then((ending) => {
      this.ending = ending;
      this.attached.resolve();
      for (const reply of this.pending.values()) reply.reject(new ProblemError(ending));
      for (const listener of this.endListeners) listener(ending);
    });
  }

  /** Resolves once the agent has attached. */
  async open(leader: LeaderEnd): Promise<void> {
    this.connect(leader);
    await settlesWithin(this.attached.promise, HELLO_MS);
    if (this.stream && !this.ending) return;
    const problem: Problem = this.ending ?? {
      kind: 'timeout',
      code: 'agent-start-timeout',
      message: `its agent said nothing within ${HELLO_MS / 1000} s.`,
    };
    this.unresponsive = true;
    await this.dismiss();
    const said = this.logTail.trim();
    throw new ProblemError({
      ...problem,
      message: said ? `${problem.message} Its last output: ${said}` : problem.message,
    });
  }

  private connect(leader: LeaderEnd): void {
    if (this.process.connectDirectly) {
      const name = randomUUID();
      leader.expect(name);
      return this.process.connectDirectly(name, (table) => leader.addServices(table));
    }
    void readGreeting(this.process.stdout).then((name) => {
      const connection = connectionOf(this.process);
      void this.ended.then(() => connection.destroy());
      leader.expect(name);
      leader.inject(connection);
    });
  }

  attach(stream: AttachStream, hello: AgentHello): void {
    this.stream = stream;
    this.hello = hello;
    stream.on('data', ({ reply }: AgentMessage) => {
      const waiting = reply && this.pending.get(reply.id);
      if (reply?.problem) waiting?.reject(new ProblemError(fromWire(reply.problem)));
      else if (reply) waiting?.resolve(reply.resultJson);
    });
    this.keepAlive();
    this.attached.resolve();
  }

  /** Unlike `ended.then`, this can be undone, so that many runs leave nothing behind. */
  whenEnded(listener: (ending: Problem) => void): () => void {
    if (this.ending) listener(this.ending);
    this.endListeners.add(listener);
    return () => this.endListeners.delete(listener);
  }

  get hostAnswers(): boolean | undefined {
    return this.process.hostAnswers?.();
  }

  keepAlive(): void {
    if (!this.ending && !this.dismissal) this.stream?.write({ id: 0, graceMs: this.graceMs });
  }

  /** It may be frozen with its traffic still flowing, so it is killed. */
  abandon(why: Problem): void {
    this.unresponsive = true;
    this.abandoned.resolve(why);
    void this.dismiss();
  }

  async ask<Name extends CommandName>(
    name: Name,
    args: CommandArguments<Name>,
    timeoutMs: number,
  ): Promise<CommandResult<Name>> {
    if (this.ending || this.dismissal) throw new ProblemError(this.ending ?? DISMISSED);
    const id = ++this.lastId;
    const reply = deferred<unknown>();
    this.pending.set(id, reply);
    this.stream?.write({ id, name, argumentsJson: JSON.stringify(args) });
    const answered = await settlesWithin(reply.promise, timeoutMs);
    this.pending.delete(id);
    if (!answered)
      throw new ProblemError({
        kind: 'timeout',
        code: 'agent-command-timeout',
        message: `did not answer "${name}" within ${timeoutMs / 1000} s.`,
      });
    return JSON.parse(String(await reply.promise)) as CommandResult<Name>;
  }

  dismiss(): Promise<void> {
    this.dismissal ??= (async () => {
      this.process.stdin.end();
      if (!(await settlesWithin(this.process.ended, this.unresponsive ? 0 : LEAVE_MS))) {
        await this.process.kill(this.hello?.pid);
        await settlesWithin(this.process.ended, LAST_OUTPUT_MS);
      }
      await settlesWithin(this.logEnded.promise, LAST_OUTPUT_MS);
      for (const reply of this.pending.values()) reply.reject(new ProblemError(DISMISSED));
    })();
    return this.dismissal;
  }
}
