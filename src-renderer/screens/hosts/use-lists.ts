import type { HostListSummary } from '../../../proto/host-list.ts';
import { type Query, useAppEvent, useQuery } from '../../platform/hooks.ts';

/** The saved host lists, kept up to date. */
export function useLists(): Query<HostListSummary[]> {
  const lists = useQuery('hosts.lists');
  useAppEvent('hosts.listsChanged', lists.reload);
  return lists;
}
