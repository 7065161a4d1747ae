// What a JobThread starts.
import { type MessagePort, parentPort } from 'node:worker_threads';
import { enveloped } from '../envelope.ts';
import { recordJobs } from './record-jobs.ts';
import { textJobs } from './text-jobs.ts';

const jobs = { ...textJobs, ...recordJobs };

export type Jobs = typeof jobs;
export type JobArgs<Name extends keyof Jobs> = Parameters<Jobs[Name]>[0];
export type JobResult<Name extends keyof Jobs> = Promise<Awaited<ReturnType<Jobs[Name]>>>;

parentPort?.on('message', ({ name, args, reply }: { name: keyof Jobs; args: never; reply: MessagePort }) => {
  void enveloped<unknown>(() => jobs[name](args)).then((envelope) => reply.postMessage(envelope));
});
