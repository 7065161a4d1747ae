import { useCallback, useEffect, useEffectEvent, useState } from 'react';
import type { CallName, EventName, PayloadOf, ResultOf } from '../../src-shared/api/api.ts';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { type ArgList, call, subscribe } from './api.ts';
import { useConnection } from './connection.ts';

export interface Query<Value> {
  /** Undefined until the first answer for these arguments. It stays while a reload is on its way. */
  value: Value | undefined;
  problems: readonly Problem[];
  reload: () => void;
}

/** Calls main now, and again when the arguments change or a lost connection comes back. */
export function useQuery<Name extends CallName>(name: Name, ...args: ArgList<Name>): Query<ResultOf<Name>> {
  const question = JSON.stringify([name, args]);
  const generation = useConnection((connection) => connection.generation);
  const [reloads, setReloads] = useState(0);
  const [answer, setAnswer] = useState<{ question: string; value?: ResultOf<Name>; problems?: readonly Problem[] }>();
  const ask = useEffectEvent(() => call(name, ...args));
  useEffect(() => {
    let wanted = true;
    ask().then(
      (value) => wanted && setAnswer({ question, value }),
      (error: unknown) => wanted && setAnswer({ question, problems: problemsOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [question, generation, reloads]);
  const reload = useCallback(() => setReloads((count) => count + 1), []);
  const { value, problems = [] } = answer?.question === question ? answer : {};
  return { value, problems, reload };
}

export function useAppEvent<Name extends EventName>(name: Name, listener: (payload: PayloadOf<Name>) => void): void {
  const latest = useEffectEvent(listener);
  useEffect(() => subscribe(name, (payload) => latest(payload)), [name]);
}
