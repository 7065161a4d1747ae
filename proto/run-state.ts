/** A run's phases, in order. `deploy` is left out where the agents are already there. */
export const phases = ['deploy', 'quorum', 'inspect', 'connect', 'traffic', 'collect'] as const;

export type Phase = (typeof phases)[number];
export type PhaseState = 'started' | 'finished' | 'interrupted' | 'failed';
export type Outcome = 'passed' | 'failed' | 'interrupted';
