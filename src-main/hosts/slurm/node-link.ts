// The leader's end of one node's keeper, through which it starts agents there.
import { PassThrough } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { type Deferred, deferred } from '../../../src-shared/common/waiting.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { HOST_ANSWER_MS } from '../../../src-shared/wire/grace.ts';
import { type KeeperNews, type KeeperOrder, talkOver } from '../../../src-shared/wire/slurm-link.ts';
import type { AgentProcess } from '../launcher.ts';
import { lostAgent } from '../launching.ts';

const PING_MS = 2000;

export class NodeLink {
  readonly #agents = new Map<number, { stderr: PassThrough; ended: Deferred<Problem> }>();
  readonly #order: (order: KeeperOrder) => void;
  #loss: Problem | undefined;
  /** Pings are counted, and not time, so that a pause of our own is not blamed on the node. */
  #unansweredPings = 0;

  /** `whyLost` is asked when the connection closes. */
  constructor(socket: TLSSocket, graceMs: number, whyLost: () => Promise<Problem>) {
    this.#order = talkOver<KeeperOrder, KeeperNews>(socket, (news) => {
      this.#unansweredPings = 0;
      if (news.type === 'log') this.#agents.get(news.id)?.stderr.write(news.text);
      else if (news.type === 'exit') this.#end(news.id, lostAgent(news));
    });
    const pinging = setInterval(() => {
      this.#unansweredPings++;
      this.#order({ type: 'ping', graceMs });
    }, PING_MS).unref();
    socket.on('close', () => {
      clearInterval(pinging);
      void whyLost().then((loss) => {
        this.#loss = loss;
        for (const id of this.#agents.keys()) this.#end(id, loss);
      });
    });
  }

  /** `stream` is the connection that the keeper will make for this agent. */
  start(id: number, env: Readonly<Record<string, string>>, stream: Promise<TLSSocket>): AgentProcess {
    const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
    const ended = deferred<Problem>();
    this.#agents.set(id, { stderr, ended });
    if (this.#loss) this.#end(id, this.#loss);
    this.#order({ type: 'start', id, env });
    void stream.then((socket) => stdin.pipe(socket).pipe(stdout));
    return {
      stdin,
      stdout,
      stderr,
      ended: ended.promise,
      kill: async () => this.#order({ type: 'kill', id }),
      hostAnswers: () => this.#unansweredPings * PING_MS < HOST_ANSWER_MS,
    };
  }

  #end(id: number, how: Problem): void {
    const agent = this.#agents.get(id);
    this.#agents.delete(id);
    agent?.stderr.end();
    agent?.ended.resolve(how);
  }
}
