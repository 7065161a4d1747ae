import { useQuery as useCached } from '@tanstack/react-query';
import { useEffect, useEffectEvent } from 'react';
import type { CallName, EventName, PayloadOf, ResultOf } from '../../src-shared/api/api.ts';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { type ArgList, call, subscribe } from './api.ts';
import { type Answer, queries, refreshAll } from './queries.ts';

export interface Query<Value> {
  /** Undefined until the first answer for these arguments. It stays while a reload is on its way. */
  value: Value | undefined;
  problems: readonly Problem[];
  reload: () => void;
}

/** Calls main now, and again when the arguments change or queries.ts finds the answer out of date. */
export function useQuery<Name extends CallName>(name: Name, ...args: ArgList<Name>): Query<ResultOf<Name>> {
  const queryKey = [name, ...args];
  const queryFn = (): Promise<Answer<Name>> =>
    call(name, ...args).then(
      (value) => ({ value }),
      (error: unknown) => ({ problems: problemsOf(error) }),
    );
  const { data } = useCached({ queryKey, queryFn }, queries);
  return { value: data?.value, problems: data?.problems ?? [], reload: () => refreshAll({ queryKey, exact: true }) };
}

export function useAppEvent<Name extends EventName>(name: Name, listener: (payload: PayloadOf<Name>) => void): void {
  const latest = useEffectEvent(listener);
  useEffect(() => subscribe(name, (payload) => latest(payload)), [name]);
}
