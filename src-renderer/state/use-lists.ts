import { useState } from 'react';
import type { HostVisit } from '../../src-shared/api/hosts.ts';
import type { HostEntry, HostListSummary } from '../../src-shared/model/hosts/host-list.ts';
import { type Query, useAppEvent, useQuery } from '../platform/hooks.ts';

/** The saved host lists, kept up to date. */
export function useLists(): Query<HostListSummary[]> {
  const lists = useQuery('hosts.lists');
  useAppEvent('hosts.listsChanged', lists.reload);
  return lists;
}

/** One list's hosts. An edit shows as soon as main has saved it, with no moment of the old value between. */
export function useHosts(name: string): Query<HostEntry[]> {
  const query = useQuery('hosts.list', { name });
  const [edited, setEdited] = useState<{ over: HostEntry[] | undefined; hosts: HostEntry[] }>();
  useAppEvent('hosts.listChanged', (list) => {
    if (list.name === name) setEdited({ over: query.value, hosts: list.hosts });
  });
  return edited && edited.over === query.value ? { ...query, value: edited.hosts } : query;
}

/** The last check or cleaning of a list, or with null of this computer. */
export function useVisit(list: string | null, host?: string): Query<HostVisit | null> {
  const visit = useQuery('hosts.visit', { list, host });
  useAppEvent('hosts.visitChanged', (changed) => changed.list === list && visit.reload());
  return visit;
}
