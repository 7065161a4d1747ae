import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { Envelope } from '../../src-shared/api/platform.ts';
import { messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import { shippedPath } from '../storage/paths.ts';
import type { AppContext } from './context.ts';
import { enveloped } from './envelope.ts';
import { configJobs, type TextJobs, textJobs } from './text-jobs.ts';

const DEADLINE_MS = 300_000;
const SHORT_TEXT = 32_768;

/**
 * The largest config takes seconds to read, in which the leader must go on answering heartbeats and the page. So texts
 * go to a thread of their own, one at a time. One that fails is replaced for the next text.
 */
export class TextReader {
  readonly #turn = pLimit(1);
  #worker: Worker | undefined;

  constructor(private readonly context: AppContext) {}

  async ask<Name extends keyof TextJobs>(
    name: Name,
    args: Parameters<TextJobs[Name]>[0],
  ): Promise<Awaited<ReturnType<TextJobs[Name]>>> {
    // A short config is read sooner than a thread starts. A short campaign may still have thousands of points.
    const isBrief = name in configJobs && args.text.length < SHORT_TEXT && this.context.activities().length === 0;
    const envelope = await (isBrief
      ? enveloped<unknown>(() => textJobs[name](args as never))
      : this.#turn(() => this.#answerTo({ name, args })));
    if (!envelope.ok) throw new ProblemError(...envelope.problems);
    return envelope.value as Awaited<ReturnType<TextJobs[Name]>>;
  }

  async #answerTo(job: object): Promise<Envelope> {
    const worker = (this.#worker ??= new Worker(shippedPath('dist', 'text-worker.cjs')));
    try {
      const answer = once(worker, 'message', { signal: AbortSignal.timeout(DEADLINE_MS) });
      worker.postMessage(job);
      // After the listener is added, which would keep the process from ending.
      worker.unref();
      return (await answer)[0] as Envelope;
    } catch (error) {
      this.#worker = undefined;
      void worker.terminate();
      throw new ProblemError({
        kind: 'internal',
        code: 'unexpected-error',
        message: `The text could not be read: ${messageOf(error)}.`,
      });
    }
  }
}
