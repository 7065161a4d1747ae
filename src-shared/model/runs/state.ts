/** A run's phases, in order. `deploy` is left out where the agents are already there. */
export const phases = ['deploy', 'quorum', 'inspect', 'connect', 'traffic', 'collect'] as const;

export type Phase = (typeof phases)[number];
export type PhaseState = 'started' | 'finished' | 'interrupted' | 'failed';
export type Outcome = 'passed' | 'failed' | 'interrupted';

/** One host's way from a name to a running agent. */
export interface HostProgress {
  host: string;
  /** `stopped` is for a host with no fault of its own, when the deployment ended before it was ready. */
  step: 'waiting' | 'connecting' | 'uploading' | 'building' | 'starting' | 'ready' | 'failed' | 'stopped';
  detail?: string;
  /** Uploaded so far, and in all. */
  sentBytes?: number;
  totalBytes?: number;
}
