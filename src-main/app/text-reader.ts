import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Envelope } from '../../proto/api/platform.ts';
import { messageOf, ProblemError } from '../../proto/problem.ts';
import { Slots } from '../hosts/slots.ts';
import { shippedPath } from '../paths.ts';
import type { TextJobs } from './text-worker.ts';

const DEADLINE_MS = 300_000;

/** Hands texts to text-worker.ts, one at a time. A thread that fails is replaced for the next text. */
export class TextReader {
  readonly #turn = new Slots(1);
  #worker: Worker | undefined;

  async ask<Name extends keyof TextJobs>(
    name: Name,
    args: Parameters<TextJobs[Name]>[0],
  ): Promise<Awaited<ReturnType<TextJobs[Name]>>> {
    const envelope = await this.#turn.run(() => this.#answerTo({ name, args }));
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
      throw new ProblemError({ kind: 'internal', message: `The text could not be read: ${messageOf(error)}.` });
    }
  }
}
