import { once, setMaxListeners } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Envelope } from '../../../src-shared/api/platform.ts';
import { messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { shippedPath } from '../../storage/paths.ts';
import type { AppContext } from '../context.ts';
import type { JobArgs, JobResult, Jobs } from './main.ts';
import { configJobs } from './text-jobs.ts';

const DEADLINE_MS = 300_000;
const SHORT_TEXT = 32_768;

interface Started {
  worker: Worker;
  ended: AbortController;
}

/**
 * The largest config or record takes seconds to read, in which the leader must go on answering heartbeats and the page.
 * So such jobs go to a thread of their own. One that fails is replaced for the next job.
 */
export class JobThread {
  #started: Started | undefined;

  constructor(private readonly context: AppContext) {}

  async ask<Name extends keyof Jobs>(name: Name, args: JobArgs<Name>): JobResult<Name> {
    // A short config is read sooner than a thread starts. A short campaign may still have thousands of points.
    const isBrief =
      name in configJobs && 'text' in args && args.text.length < SHORT_TEXT && this.context.activities().length === 0;
    const value = isBrief
      ? configJobs[name as keyof typeof configJobs](args as never)
      : await this.#answerTo(name, args);
    return value as Awaited<ReturnType<Jobs[Name]>>;
  }

  #start(): Started {
    const [worker, ended] = [new Worker(shippedPath('dist', 'app-worker.cjs')), new AbortController()];
    worker.on('error', (error) => ended.abort(error)).unref();
    setMaxListeners(0, ended.signal);
    return { worker, ended };
  }

  /** Each job has a channel for its answer, so a quick one need not wait for a long one to end. */
  async #answerTo(name: string, args: object): Promise<unknown> {
    if (!this.#started || this.#started.ended.signal.aborted) this.#started = this.#start();
    const { worker, ended } = this.#started;
    const { port1: answers, port2: reply } = new MessageChannel();
    worker.postMessage({ name, args, reply }, [reply]);
    const deadline = setTimeout(() => ended.abort(new Error(`it took over ${DEADLINE_MS / 1000} s`)), DEADLINE_MS);
    const [envelope] = (await once(answers, 'message', { signal: ended.signal })
      .catch(() => {
        void worker.terminate();
        const message = `It could not be read: ${messageOf(ended.signal.reason)}.`;
        throw new ProblemError({ kind: 'internal', code: 'unexpected-error', message });
      })
      .finally(() => {
        clearTimeout(deadline);
        answers.close();
      })) as [Envelope];
    if (!envelope.ok) throw new ProblemError(...envelope.problems);
    return envelope.value;
  }
}
