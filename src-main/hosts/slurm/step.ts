// The one srun of a launch, which starts a keeper on each node and hands it the agent and the token.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { gzipSync } from 'node:zlib';
import { settlesWithin } from '../../../src-shared/common/waiting.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { NODE_FAILURE, type SlurmJob } from '../../../src-shared/wire/slurm-link.ts';
import { shippedPath } from '../../storage/paths.ts';
import { OLDEST_NODE } from '../deploy/node-runtime.ts';
import { loadAgentFiles } from '../deploy/payload.ts';
import { describeExit } from '../launching.ts';
import type { Allocation } from './allocation.ts';

const LEAVE_MS = 3000;
const QUOTED_CHARACTERS = 600;

/** What the job asked for its own tasks would shrink this step, or contradict its flags. */
const TASK_SHAPE =
  /^(SLURM|SRUN)_(NTASKS|NPROCS|CPUS_PER_|TRES_PER_TASK|GPUS_PER_TASK|DISTRIBUTION|CPU_BIND|HINT|LABELIO|EXACT|EXCLUSIVE)/;
const GPU_REQUEST = /^(SLURM|SRUN)_GPUS/;

// srun passes on the login node's limit on locked memory, which is often far below what the node allows.
const TASK_SCRIPT = `ulimit -S -l "$(ulimit -H -l)" 2>/dev/null
for node in "$1" node nodejs; do
  version=$("$node" --version 2>/dev/null </dev/null); version=\${version#v}
  [ "\${version%%.*}" -ge ${OLDEST_NODE} ] 2>/dev/null && exec "$node" -
done
echo "${NODE_FAILURE} $SLURMD_NODENAME has no Node ${OLDEST_NODE} or later, at $1 or on its PATH. Run VerbsLab with a Node that is on a shared file system, or install one there." >&2
exit 1`;

/**
 * A step inherits the job's --gpus=N, which only all of its nodes together can meet. Any other step keeps the job's
 * GRES, since some sites hand out adapters that way.
 */
function dropsGpus({ nodes: all }: Allocation, nodes: readonly string[]): boolean {
  return Boolean(process.env.SLURM_GPUS) && nodes.length < all.length;
}

function argumentsFor(allocation: Allocation, nodes: readonly string[]): string[] {
  const { jobId, nodes: all } = allocation;
  return [
    `--jobid=${jobId}`,
    '--job-name=verbslab',
    `--nodes=${nodes.length}`,
    `--ntasks=${nodes.length}`,
    '--ntasks-per-node=1',
    ...(nodes.length < all.length ? [`--nodelist=${nodes.join(',')}`] : []),
    ...(dropsGpus(allocation, nodes) ? ['--gres=none'] : []),
    // Every core that the job has on the node, even if the leader is itself in a step.
    '--overlap',
    '--whole',
    '--cpu-bind=none',
    // One node's death must not take the others' results with it.
    '--no-kill',
    '--kill-on-bad-exit=0',
    '--wait=0',
    '--input=all',
    '--output=all',
    '--error=all',
    '--export=ALL',
    '--mpi=none',
    '--chdir=/',
    '/bin/sh',
    '-c',
    TASK_SCRIPT,
    'verbslab',
    process.execPath,
  ];
}

function keeperProgram(port: number, token: Buffer): string {
  const pack = (content: Buffer): string => gzipSync(content).toString('base64');
  const { agent, addons } = loadAgentFiles();
  const job: SlurmJob = {
    port,
    token: token.toString('hex'),
    agent: pack(agent),
    addons: addons.map(({ platform, content }) => ({ platform, content: pack(content) })),
  };
  const keeper = readFileSync(shippedPath('dist', 'agent', 'slurm-keeper.cjs'), 'utf8');
  return `${keeper}\nfunction slurmJob() { return ${JSON.stringify(job, null, 1)}; }\n`;
}

export interface StepOptions {
  allocation: Allocation;
  nodes: readonly string[];
  port: number;
  token: Buffer;
  onNodeFailed(node: string, reason: string): void;
}

export class Step {
  /** Resolves once srun is gone, saying how, with its last words. */
  readonly ended: Promise<Problem>;
  readonly #srun: ChildProcessWithoutNullStreams;
  #said = '';

  constructor(options: StepOptions) {
    const { allocation, nodes, port, token } = options;
    const program = keeperProgram(port, token);
    const isDropped = (name: string): boolean =>
      TASK_SHAPE.test(name) || (dropsGpus(allocation, nodes) && GPU_REQUEST.test(name));
    // In a process group of its own, so that a terminal's Ctrl-C reaches only the leader, which then saves results.
    const srun = spawn('srun', argumentsFor(allocation, nodes), {
      env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !isDropped(name))),
      detached: true,
    });
    this.#srun = srun;
    srun.stdin.on('error', () => {}).end(program);
    for (const input of [srun.stdout, srun.stderr]) {
      createInterface({ input }).on('line', (line) => {
        const [, node, reason] = new RegExp(`^${NODE_FAILURE} (\\S+) (.+)`).exec(line) ?? [];
        if (node && reason) return options.onNodeFailed(node, reason);
        // Node quotes the line of a program that was cut short.
        const safe = line.replace(/"token".*/, '');
        this.#said = `${this.#said} ${safe}`.slice(-QUOTED_CHARACTERS);
      });
    }
    this.ended = new Promise((resolve) => {
      srun.on('error', ({ message }) =>
        resolve({
          kind: 'deploy',
          code: 'srun-not-started',
          message: `srun could not be started: ${message}.`,
          remedy: "Put Slurm's programs on PATH.",
        }),
      );
      srun.on('close', (status, signal) =>
        resolve({
          kind: 'deploy',
          code: 'srun-ended',
          message: this.quotedIn(`srun ${describeExit({ status, signal })}`),
        }),
      );
    });
  }

  /** The message, followed by what srun has said lately, if anything. */
  quotedIn(message: string): string {
    return this.#said.trim() ? `${message} Slurm said: ${this.#said.trim()}` : message;
  }

  /** Keepers leave when their connections close. For any that do not, SIGTERM makes srun kill its step. */
  async stop(): Promise<void> {
    if (await settlesWithin(this.ended, LEAVE_MS)) return;
    this.#srun.kill('SIGTERM');
    if (await settlesWithin(this.ended, LEAVE_MS)) return;
    this.#srun.kill('SIGKILL');
    await settlesWithin(this.ended, LEAVE_MS);
  }
}
