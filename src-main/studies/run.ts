// The simplest study: one experiment, measured once, and kept as a run.

import type { Target } from '../../src-shared/model/target.ts';
import type { Criteria } from '../../src-shared/model/verdict.ts';
import { followersWanted, onlyNamedIn } from '../experiment/group.ts';
import { judgedRun } from '../findings/subjects.ts';
import type { FollowerSpec } from '../hosts/launcher.ts';
import type { RunEnding } from '../leader/run-events.ts';
import type { RecordingRequest, RunContext } from '../results/record/recorded-run.ts';
import { asRunRecord } from '../results/store/open-record.ts';
import { writeTarget } from '../results/store/side-files.ts';
import type { Measurement } from '../session/session.ts';
import { measureAndCompare } from './gpu-comparison.ts';
import { judgeResult } from './judge-result.ts';
import type { ByHand, Conclusion, Planned, Study } from './study.ts';
import { ask, inSession } from './study.ts';

/** The target of a run whose followers someone else started. */
export const BY_HAND = 'by hand';

export interface RunStudy
  extends Omit<RecordingRequest, 'target' | 'onOpened' | 'onEvent'>,
    Pick<Measurement, 'probes' | 'env'> {
  place: Target | ByHand;
  criteria: Criteria | null;
  /** Changes the followers' settings, once it is known who they are. */
  adjust?: (members: FollowerSpec[]) => FollowerSpec[];
}

export function runStudy({ place, probes, env, adjust, criteria, ...request }: RunStudy): Planned<Conclusion<'run'>> {
  const { experiment } = request;
  async function* measureOnce(run: RunContext): Study<RunEnding> {
    const members = adjust?.((yield* ask('connect', null)).members);
    const measurement = { experiment, probes, env, members };
    // Followers that were started by hand leave after one run.
    return yield* 'listen' in place ? ask('measure', measurement) : measureAndCompare(measurement, run);
  }
  const prepare = async (folder: string): Promise<void> => {
    if (!('listen' in place)) await writeTarget(folder, place);
    await request.prepare?.(folder);
  };
  return async function* ({ tell }) {
    const { folder, record } = yield* ask('run', {
      request: { ...request, prepare, target: 'listen' in place ? BY_HAND : place.description },
      study(run) {
        tell({ type: 'opened', record: { kind: 'run', id: run.id, folder: run.folder } });
        // Inside the run, so that it keeps the agents' logs to their end.
        return inSession(
          {
            place,
            groupSize: followersWanted(experiment, 'listen' in place ? undefined : place),
            only: onlyNamedIn(experiment),
            purpose: 'another run',
          },
          measureOnce(run),
        );
      },
    });
    const verdict = criteria && (await judgeResult(folder, judgedRun(record), criteria, tell));
    return { record: asRunRecord({ folder, record }), verdict, problems: record.problems };
  };
}
