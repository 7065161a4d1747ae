// Which pods a selector finds, and on which nodes.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { z } from 'zod';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, ProblemError } from '../../../src-shared/model/problem.ts';
import type { PodSelection } from '../../../src-shared/model/target.ts';
import { quoted, throwIfInterrupted } from '../failures.ts';

/** A credential plugin may wait for a sign-in. */
const LIST_TIMEOUT_MS = 120_000;
const MAX_LIST_BYTES = 256 * 1024 * 1024;

const reason = z.object({ reason: z.string().optional() }).optional();
const podList = z.object({
  items: z.array(
    z.object({
      metadata: z.object({
        name: z.string(),
        namespace: z.string().optional(),
        deletionTimestamp: z.string().nullish(),
      }),
      spec: z.object({ nodeName: z.string().optional() }),
      status: z.object({
        phase: z.string().optional(),
        podIP: z.string().optional(),
        containerStatuses: z.array(z.object({ state: z.object({ waiting: reason }).optional() })).optional(),
      }),
    }),
  ),
});

export interface Pod {
  name: string;
  namespace: string | undefined;
  /** The pod's own name, if it has no node yet. */
  node: string;
  address: string | undefined;
  /** "Pending (ImagePullBackOff)". Undefined if it is running. */
  whyNot: string | undefined;
  /** It has ended, or is being deleted. */
  isLeaving: boolean;
}

export interface FoundPods {
  hosts: HostEntry[];
  pods: PodSelection;
}

export function scopeOf({ context, namespace }: PodSelection): string[] {
  return [...(context ? ['--context', context] : []), ...(namespace ? ['--namespace', namespace] : [])];
}

function kubectlFailed(message: string): ProblemError {
  return new ProblemError({ kind: 'deploy', code: 'kubectl-failed', message });
}

async function kubectl(args: readonly string[], signal?: AbortSignal): Promise<string> {
  const options = { timeout: LIST_TIMEOUT_MS, maxBuffer: MAX_LIST_BYTES, signal, windowsHide: true };
  try {
    const running = promisify(execFile)('kubectl', args, options);
    running.child.stdin?.end();
    return (await running).stdout;
  } catch (error) {
    throwIfInterrupted(signal);
    const { code, killed, stderr = '' } = error as { code?: unknown; killed?: boolean; stderr?: string };
    if (code === 'ENOENT') throw inputError('There is no kubectl on the PATH.', 'Install it.', 'kubectl-failed');
    const how = killed ? `did not list the pods within ${LIST_TIMEOUT_MS / 1000} s` : 'could not list the pods';
    // It logs each of its retries before it says why it gave up.
    throw kubectlFailed(`kubectl ${how}. It said: "${quoted(stderr.replace(/^E\d{4} .*/gm, ''))}"`);
  }
}

export async function listPods(selection: PodSelection, signal?: AbortSignal): Promise<Pod[]> {
  const printed = await kubectl(['get', 'pods', ...scopeOf(selection), '-l', selection.selector, '-o', 'json'], signal);
  let items: z.infer<typeof podList>['items'];
  try {
    items = podList.parse(JSON.parse(printed)).items;
  } catch {
    throw kubectlFailed(`kubectl printed no list of pods, but "${quoted(printed.slice(0, 200))}".`);
  }
  return items.map(({ metadata, spec, status }) => {
    const phase = metadata.deletionTimestamp ? 'Terminating' : (status.phase ?? 'Unknown');
    const detail = status.containerStatuses?.map(({ state }) => state?.waiting?.reason).find(Boolean);
    return {
      name: metadata.name,
      namespace: metadata.namespace,
      node: spec.nodeName ?? metadata.name,
      address: status.podIP,
      whyNot: phase === 'Running' ? undefined : `${phase}${detail ? ` (${detail})` : ''}`,
      isLeaving: ['Terminating', 'Succeeded', 'Failed'].includes(phase),
    };
  });
}

/** Where a node has several, each is a host of its own. */
const longName = ({ node, name }: Pod): string => `${node}+${name}`;

/** A pod's name changes when it is replaced, so a host is found again by its node. */
export function podOf(host: string, pods: readonly Pod[]): Pod | undefined {
  const own = pods.filter((pod) => host === pod.node || host === longName(pod));
  return own.find(({ whyNot }) => !whyNot) ?? own.find(({ isLeaving }) => !isLeaving) ?? own[0];
}

/**
 * The hosts that the selector stands for now. A node whose pod is not running is one of them, and fails by name.
 * The selection gains its context and namespace, so that repeating a run later cannot reach another cluster.
 */
export async function findPods(given: PodSelection): Promise<FoundPods> {
  const context = (await kubectl(['config', 'current-context']).catch(() => '')).trim() || undefined;
  const pods = await listPods({ ...given, context });
  if (pods.length === 0) {
    const where = given.namespace ? `the namespace ${given.namespace}` : "kubectl's current namespace";
    throw inputError(`No pod in ${where} matches ${quotedName(given.selector)}.`, 'Check --pods and --namespace.');
  }
  const names = [...groupBy(pods, ({ node }) => node)].flatMap(([node, own]) => {
    const staying = own.filter(({ isLeaving }) => !isLeaving);
    return staying.length > 1 ? staying.map(longName) : node;
  });
  return {
    hosts: names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).map((name) => ({ name })),
    pods: { ...given, context, namespace: given.namespace ?? pods[0]?.namespace },
  };
}
