// Faults for tests, given as JSON in VERBSLAB_FAULTS: an object of plans, by follower id.
import { inputError, messageOf } from '../src-shared/model/problem.ts';

/** native/verbs/faults.h says what each does. */
export interface FaultPlan {
  completionDelaysNs?: number[];
  slowQpDelayNs?: number;
  stallAtOperation?: number;
  stallNs?: number;
  failPostAtOperation?: number;
  failCompletionAt?: number;
  failureStatus?: number;
  vendorCode?: number;
  loseCompletionsFrom?: number;
  corruptOperation?: number;
  corruptOffset?: number;
  wrongKeyAtOperation?: number;
  misplaceOperation?: number;
  grhRequired?: boolean;
  readDepth?: number;
  logConnections?: boolean;
  logPosts?: number;
  /** Engine threads get a clock that moves by this much each time they read it. */
  testClockStepNs?: number;
}

export function faultsFor(followerId: number): FaultPlan | undefined {
  const text = process.env.VERBSLAB_FAULTS;
  if (!text) return undefined;
  try {
    return (JSON.parse(text) as Record<string, FaultPlan | undefined>)[followerId];
  } catch (error) {
    throw inputError(`VERBSLAB_FAULTS is not JSON: ${messageOf(error)}`);
  }
}
