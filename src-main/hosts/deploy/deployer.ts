// From a bare host to one where the agent starts: a runtime, the agent, and an addon that loads there.

import pLimit from 'p-limit';
import { messageOf, ProblemError, type ProblemValues } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import { throwIfInterrupted } from '../failures.ts';
import { complaintOf } from '../remote/connected-host.ts';
import { shellWord } from '../remote/host-session.ts';
import type { Report } from '../start-followers.ts';
import { NodeRuntimes, OLDEST_NODE } from './node-runtime.ts';
import { hasPortableAddon, type Payload, type Release, shortHash } from './payload.ts';
import type { RemoteFolder, Survey } from './remote-folder.ts';
import {
  approveScript,
  buildScript,
  compilerCheckScript,
  DOES_NOT_LOAD,
  NO_COMPILER,
  NO_VERBS_HEADERS,
} from './scripts.ts';

const UPLOADS = 16;
const BUILD_TIMEOUT_MS = 900_000;
const NO_EXEC = /failed to map segment|permission denied|operation not permitted/i;

interface Target {
  folder: RemoteFolder;
  survey: Survey;
  report: Report;
}

function isRecent(version: string): boolean {
  return Number(/^v(\d+)\./.exec(version)?.[1]) >= OLDEST_NODE;
}

function failure(
  { folder }: Target,
  code: ProblemCode,
  message: string,
  remedy?: string,
  values?: ProblemValues,
): ProblemError {
  return new ProblemError({ kind: 'deploy', code, host: folder.host.name, message, remedy, values });
}

function refuseIfNoExec(target: Target, complaint: string): void {
  if (!NO_EXEC.test(complaint)) return;
  throw failure(
    target,
    'remote-dir-noexec',
    `cannot run programs from ${target.survey.root}: ${complaint}`,
    '(Is it mounted noexec? --remote-dir names another place.)',
  );
}

export class Deployer {
  readonly #release: Release;
  readonly #runtimes: NodeRuntimes;
  readonly #signal: AbortSignal;
  readonly #uploads = pLimit(UPLOADS);
  readonly #firsts = new Map<string, Promise<unknown>>();

  constructor(release: Release, nodeRuntime: string | undefined, signal: AbortSignal) {
    this.#release = release;
    this.#runtimes = new NodeRuntimes(nodeRuntime, signal);
    this.#signal = signal;
  }

  async deploy(folder: RemoteFolder, report: Report): Promise<void> {
    const target = { folder, survey: await folder.survey(), report };
    const node = target.survey.nodes.find(({ version }) => isRecent(version))?.path ?? (await this.#bringNode(target));
    let whyNot = `there is no prebuilt addon for ${target.survey.architecture}`;
    for (const agent of this.#release.agentsFor(target.survey.architecture)) {
      await this.#send(target, 'the agent', agent);
      const complaint = await this.#approve(target, node, agent.folder);
      if (complaint === undefined) return;
      whyNot = `the prebuilt addon does not load (${complaint})`;
    }
    const complaint = await this.#approve(target, node, await this.#build(target, whyNot));
    if (complaint !== undefined)
      throw failure(target, 'addon-does-not-load', `the addon that was built there does not load: ${complaint}`);
  }

  /** Of the hosts that share a folder one goes first, and the rest then find the work done. */
  async #oneFirst<Result>({ survey }: Target, name: string, work: () => Promise<Result>): Promise<Result> {
    const key = `${survey.folderId} ${name}`;
    const first = this.#firsts.get(key);
    if (first) return first.then(work, work);
    const working = work();
    this.#firsts.set(key, working);
    return working;
  }

  #send(target: Target, what: string, payload: Payload): Promise<void> {
    const onSent = (sentBytes: number, totalBytes: number): void =>
      target.report({ step: 'uploading', detail: what, sentBytes, totalBytes });
    return this.#oneFirst(target, payload.folder, () =>
      this.#uploads(() => target.folder.receive(what, payload, target.survey.hasGzip, onSent)),
    );
  }

  /** Resolves to why the agent does not work, if it does not. */
  async #approve(target: Target, node: string, agentFolder: string): Promise<string | undefined> {
    const outcome = await target.folder.run('trying the agent', approveScript(this.#release.id, node, agentFolder), {
      expected: [DOES_NOT_LOAD],
    });
    if (outcome.status === 0) return undefined;
    refuseIfNoExec(target, complaintOf(outcome));
    return complaintOf(outcome);
  }

  async #bringNode(target: Target): Promise<string> {
    const { folder, survey } = target;
    const reasons: string[] = [];
    for (const source of this.#runtimes.sourcesFor(survey.architecture)) {
      target.report({ step: 'waiting', detail: `for ${source.label}` });
      const payload = await source
        .load()
        .catch((error: unknown) => void reasons.push(`${source.label}: ${messageOf(error).trim()}`));
      throwIfInterrupted(this.#signal);
      if (!payload) continue;
      await this.#send(target, 'Node', payload);
      const path = `${survey.root}/${payload.folder}/node`;
      const outcome = await folder.run('trying Node', `${shellWord(path)} --version || exit ${DOES_NOT_LOAD}`, {
        expected: [DOES_NOT_LOAD],
      });
      if (outcome.status === 0 && isRecent(outcome.stdout)) return path;
      refuseIfNoExec(target, outcome.stderr.trim());
      reasons.push(
        `${source.label} ${outcome.status === 0 ? 'is too old' : 'does not run there'}: ${complaintOf(outcome)}`,
      );
    }
    const own = survey.nodes[0] ? `has only Node ${survey.nodes[0].version}` : 'has no Node on its PATH';
    throw failure(
      target,
      'no-node',
      `${own}, and none could be brought (${reasons.join('; ')}).`,
      `Install Node ${OLDEST_NODE} or later there, or name a Linux ${survey.architecture} build of it with --node-runtime.`,
      { oldestNode: String(OLDEST_NODE), architecture: survey.architecture },
    );
  }

  /** Resolves to the folder of the agent and its new addon. */
  async #build(target: Target, whyNot: string): Promise<string> {
    const { folder, survey } = target;
    const { sources } = this.#release;
    const { status } = await folder.run('looking for a compiler', compilerCheckScript(), {
      expected: [NO_COMPILER, NO_VERBS_HEADERS],
    });
    const otherWay = hasPortableAddon(survey.architecture)
      ? ''
      : ` Or use a VerbsLab with a portable addon for ${survey.architecture}, which this one lacks (see docs/first-test.md).`;
    if (status === NO_COMPILER) {
      throw failure(
        target,
        'no-compiler',
        `${whyNot}, and there is no C++ compiler to build one.`,
        `Install g++ and libibverbs-dev, or gcc-c++ and rdma-core-devel.${otherWay}`,
      );
    }
    if (status === NO_VERBS_HEADERS) {
      throw failure(
        target,
        'no-verbs-headers',
        `${whyNot}, and building one needs <infiniband/verbs.h>.`,
        `Install libibverbs-dev or rdma-core-devel.${otherWay}`,
      );
    }
    await this.#send(target, "the addon's sources", sources);
    const built = `built-${shortHash(sources.folder, survey.platform)}`;
    target.report({ step: 'building', detail: whyNot });
    await this.#oneFirst(target, built, () =>
      folder.run('building the addon', buildScript(sources, built), { timeoutMs: BUILD_TIMEOUT_MS }),
    );
    return built;
  }
}
