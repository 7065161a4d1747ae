import type { Launcher } from '../hosts/launcher.ts';
import { Cluster } from '../leader/cluster.ts';
import type { RunRequest as LeaderRequest } from '../leader/run-state.ts';
import { type RecordedRun, type RunRequest, recordRun } from '../results/record/recorded-run.ts';

export interface ExperimentRequest extends Omit<RunRequest, 'target'>, Pick<LeaderRequest, 'probes' | 'onProbesOpen'> {
  launcher: Launcher;
  /** Stops the run, which is then kept as interrupted. */
  signal: AbortSignal;
}

/** Starts the agents, runs one experiment, dismisses them, and keeps it all in a run's folder. */
export function runExperiment({ launcher, signal: stop, ...request }: ExperimentRequest): Promise<RecordedRun> {
  const { experiment, probes, onProbesOpen } = request;
  return recordRun({ ...request, target: launcher.description }, async ({ seed, onEvent, signal: cannotWrite }) => {
    const signal = AbortSignal.any([stop, cannotWrite]);
    const cluster = await Cluster.open(launcher, { groupSize: experiment.groupSize, signal, onEvent });
    try {
      return await cluster.run({ experiment, seed, signal, onEvent, probes, onProbesOpen });
    } finally {
      await cluster.close();
    }
  });
}
