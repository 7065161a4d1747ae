import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import type { PodSelection } from '../../../src-shared/model/target.ts';
import { Client, CommandConnection } from '../command-transport.ts';
import { ConnectedHost, type HostConnector, within } from '../ssh/connected-host.ts';
import { quoted, throwIfInterrupted } from '../ssh/failures.ts';
import { SESSION_SHELL } from '../ssh/session.ts';
import { listPods, type Pod, podOf, scopeOf } from './list-pods.ts';

const ENTRIES_AT_ONCE = 16;
const ENTER_TIMEOUT_MS = 60_000;

function podError(host: string, code: ProblemCode, message: string, remedy: string): ProblemError {
  return new ProblemError({ kind: 'deploy', code, host, message, remedy });
}

/** Reaches each host through `kubectl exec` in its pod. */
export class PodConnector implements HostConnector {
  readonly #closing = new AbortController();
  readonly #entering = pLimit(ENTRIES_AT_ONCE);
  readonly #connections: CommandConnection[] = [];
  #pods: Promise<Pod[]> | undefined;

  constructor(private readonly selection: PodSelection) {
    setMaxListeners(0, this.#closing.signal);
  }

  async connect({ name }: HostEntry): Promise<ConnectedHost> {
    const { selector } = this.selection;
    this.#pods ??= listPods(this.selection, this.#closing.signal).catch((error: unknown) => {
      // It is no one node's fault, and so is told once.
      throw new ProblemError({ ...problemsOf(error)[0], host: `pods ${selector}` });
    });
    const pod = podOf(name, await this.#pods);
    if (!pod) {
      const message = `no longer has a pod that matches ${quotedName(selector)}.`;
      throw podError(name, 'pod-not-running', message, 'Look at `kubectl get pods -o wide`.');
    }
    if (pod.whyNot)
      throw podError(
        name,
        'pod-not-running',
        `its pod is ${pod.whyNot}.`,
        `Look at \`kubectl describe pod ${pod.name}\`.`,
      );
    const enter = (): Promise<CommandConnection> => this.#entering(() => this.#enter(name, pod));
    return new ConnectedHost(name, await enter(), enter, pod.address);
  }

  async #enter(host: string, pod: Pod): Promise<CommandConnection> {
    const { signal } = this.#closing;
    const { container } = this.selection;
    throwIfInterrupted(signal);
    const where = [...scopeOf(this.selection), pod.name, ...(container ? ['-c', container] : [])];
    const another = (): Client => new Client('kubectl', ['exec', '-i', ...where, '--', ...SESSION_SHELL]);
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
