import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import type { PodSelection } from '../../../src-shared/model/target.ts';
import { DEFAULT_GRACE_MS } from '../../../src-shared/wire/grace.ts';
import { quoted, throwIfInterrupted } from '../failures.ts';
import { Client, CommandConnection } from '../remote/command-transport.ts';
import { ConnectedHost, type HostConnector, within } from '../remote/connected-host.ts';
import { SESSION_SHELL } from '../remote/host-session.ts';
import { listPods, type Pod, podOf, scopeOf } from './list-pods.ts';

const ENTRIES_AT_ONCE = 16;
const ENTER_TIMEOUT_MS = 60_000;
/** kubectl gives up on a WebSocket after this much silence. Its older protocol, which not every proxy passes, waits. */
const WEBSOCKET_SILENCE_MS = 60_000;

function podError(host: string, code: ProblemCode, message: string, remedy: string): ProblemError {
  return new ProblemError({ kind: 'deploy', code, host, message, remedy });
}

/** Reaches each host through `kubectl exec` in its pod. */
export class PodConnector implements HostConnector {
  readonly #closing = new AbortController();
  readonly #entering = pLimit(ENTRIES_AT_ONCE);
  readonly #connections: CommandConnection[] = [];
  readonly #env: NodeJS.ProcessEnv;
  #listing: Promise<Pod[]> | undefined;

  constructor(
    private readonly selection: PodSelection,
    graceMs = DEFAULT_GRACE_MS,
  ) {
    const { KUBECTL_REMOTE_COMMAND_WEBSOCKETS = 'false' } = process.env;
    this.#env = graceMs > WEBSOCKET_SILENCE_MS ? { KUBECTL_REMOTE_COMMAND_WEBSOCKETS } : {};
    setMaxListeners(0, this.#closing.signal);
  }

  async connect({ name }: HostEntry): Promise<ConnectedHost> {
    const enter = (pod: Pod): Promise<CommandConnection> => this.#entering(() => this.#enter(name, pod));
    const first = await this.#podOf(name);
    // A lost pod may have been replaced by then.
    return new ConnectedHost(name, await enter(first), () => this.#podOf(name).then(enter), first.address);
  }

  /** Hosts that ask at the same time share one listing. */
  async #podOf(host: string): Promise<Pod> {
    const { selector } = this.selection;
    this.#listing ??= listPods(this.selection, this.#closing.signal)
      .finally(() => (this.#listing = undefined))
      .catch((error: unknown) => {
        // It is no one node's fault, and so is told once.
        throw new ProblemError({ ...problemsOf(error)[0], host: `pods ${selector}` });
      });
    const pod = podOf(host, await this.#listing);
    if (pod && !pod.whyNot) return pod;
    throw pod
      ? podError(host, 'pod-not-running', `its pod is ${pod.whyNot}.`, `Look at \`kubectl describe pod ${pod.name}\`.`)
      : podError(
          host,
          'pod-not-running',
          `no longer has a pod that matches ${quotedName(selector)}.`,
          'Look at `kubectl get pods -o wide`.',
        );
  }

  async #enter(host: string, pod: Pod): Promise<CommandConnection> {
    const { signal } = this.#closing;
    const { container } = this.selection;
    throwIfInterrupted(signal);
    const where = [...scopeOf(this.selection), pod.name, ...(container ? ['-c', container] : [])];
    const another = (): Client => new Client('kubectl', ['exec', '-i', ...where, '--', ...SESSION_SHELL], this.#env);
    const first = another();
    const route = { label: `the connection to the pod ${pod.name}`, sessionLimit: Number.POSITIVE_INFINITY, another };
    const connection = new CommandConnection(host, first, route);
    this.#connections.push(connection);
    const opening = connection.opened.catch(() => {
      const message = `kubectl could not run sh in the pod ${pod.name}. It said: "${quoted(first.said)}"`;
      throw podError(
        host,
        'pod-not-entered',
        message,
        'The container needs sh, and you the right to create pods/exec.',
      );
    });
    await within(host, { doing: `entering the pod ${pod.name}`, timeoutMs: ENTER_TIMEOUT_MS, signal }, opening);
    return connection;
  }

  stopConnecting(): void {
    this.#closing.abort();
  }

  async close(): Promise<void> {
    this.stopConnecting();
    await Promise.all(this.#connections.splice(0).map((connection) => connection.close()));
  }
}
