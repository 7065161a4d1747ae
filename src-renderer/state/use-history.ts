import { useEffect } from 'react';
import type { History } from '../../src-shared/model/runs/history.ts';
import { type Query, useAppEvent, useQuery } from '../platform/hooks.ts';

/** Read again when work begins or ends, and when the user comes back, perhaps from a run in a terminal. */
export function useHistory(): Query<History> {
  const query = useQuery('runs.history');
  const { reload } = query;
  useAppEvent('app.activitiesChanged', reload);
  useEffect(() => {
    window.addEventListener('focus', reload);
    return () => window.removeEventListener('focus', reload);
  }, [reload]);
  return query;
}
