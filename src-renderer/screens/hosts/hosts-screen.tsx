import type { ReactNode } from 'react';
import { Screen } from '../../ui/layout.tsx';
import { EmptyState } from '../../ui/states.tsx';

export default function HostsScreen(): ReactNode {
  return (
    <Screen title="Hosts">
      <EmptyState icon="hosts" title="No host lists yet" />
    </Screen>
  );
}
