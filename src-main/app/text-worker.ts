// The thread that a TextReader starts.
import { parentPort } from 'node:worker_threads';
import { enveloped } from './envelope.ts';
import { type TextJobs, textJobs } from './text-jobs.ts';

parentPort?.on('message', ({ name, args }: { name: keyof TextJobs; args: never }) => {
  void enveloped<unknown>(() => textJobs[name](args)).then((envelope) => parentPort?.postMessage(envelope));
});
