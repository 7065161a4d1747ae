// Fabrics whose truth is known, for testing the judgement.

import { judge } from '../../../src-main/studies/fabric/judge/judge.ts';
import { verdictOf } from '../../../src-main/studies/fabric/judge/verdict.ts';
import { roundsOf } from '../../../src-main/studies/fabric/schedule.ts';
import { deriveSeed } from '../../../src-shared/common/seeds.ts';
import type { CheckMember, CheckPath, Direction, Reading } from '../../../src-shared/model/fabric/check.ts';
import { reversed } from '../../../src-shared/model/fabric/figures.ts';

export interface Truth {
  hosts?: number;
  quick?: boolean;
  seed?: number;
  /** The standard deviation of every figure, as a share of it. */
  noise?: number;
  gbps?: (path: Direction, alone: boolean) => number;
  latencyNs?: (path: Direction) => number;
  state?: (path: Direction) => CheckPath['state'];
  member?: (id: number) => Partial<CheckMember>;
}

export function judged(truth: Truth) {
  const { hosts = 8, quick = false, seed = 1, noise = 0.05, gbps = () => 92, latencyNs = () => 1500 } = truth;
  let draws = 0;
  const uniform = () => (deriveSeed(seed, draws++, 77) + 0.5) / 2 ** 32;
  const noisy = (value: number) =>
    value * (1 + noise * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()));
  const read = (path: Direction, alone: boolean): Reading => ({
    gbps: noisy(gbps(path, alone)),
    latencyNs: noisy(latencyNs(path)),
    latencyP99Ns: null,
  });
  const ids = Array.from({ length: hosts }, (_, id) => id);
  const members = ids.map((id): CheckMember => {
    const place = { alias: `h${id}`, host: `h${id}`, rail: 0, device: 'mlx5_0', address: `192.0.2.${id}` };
    const settings = { mtuBytes: 4096, serviceLevel: 0, trafficClass: 0, ceilingGbps: null };
    return { ...place, ...settings, facts: {}, errorCounters: [], reachTested: true, ...truth.member?.(id) };
  });
  const paths = roundsOf(ids, quick)
    .flat()
    .flatMap((pair) => [pair, reversed(pair)])
    .map((path): CheckPath => {
      const state = truth.state?.(path) ?? 'ok';
      if (state === 'ok') return { ...path, state, error: null, ...read(path, false) };
      return { ...path, state, error: 'made up', gbps: null, latencyNs: null, latencyP99Ns: null };
    });
  const inquiry = judge({ members, paths });
  let [step, retests] = [inquiry.next(), 0];
  for (; !step.done; retests++) step = inquiry.next(read(step.value, true));
  const verdict = verdictOf({ members, paths, quick, state: 'finished', problems: [], warnings: [] }, step.value);
  const accused = verdict.suspects.map(({ symptom, follows, members: own }) => [symptom, follows, ...own].join(' '));
  return { ...verdict, accused: accused.sort(), retests, members, paths };
}
