// Drafts a spec from what the hosts have. No traffic is sent, and nothing is kept.
import { type Problem, throwIfAny } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { onRailsByDefault } from '../../session/default-rails.ts';
import { ask, inSession, type Planned } from '../study.ts';
import { layoutOf } from './enrol.ts';
import { draftSpec } from './spec/draft-spec.ts';

/** `problems` are those of the hosts that did not answer. */
export function draftSpecStudy(target: Target): Planned<{ text: string; hostCount: number; problems: Problem[] }> {
  const place = { ...onRailsByDefault(target), skipFailedHosts: undefined };
  return async function* () {
    const survey = yield* inSession(
      { place, groupSize: undefined, purpose: null, skipsFailedHosts: true },
      ask('survey', null),
    );
    const { hosts, problems } = survey;
    if (hosts.length === 0) throwIfAny(problems);
    const { topology, isChosen } = layoutOf(survey);
    const absent = [...new Set(problems.flatMap(({ host }) => host ?? []))];
    return { text: draftSpec(topology, isChosen, absent), hostCount: hosts.length, problems };
  };
}
