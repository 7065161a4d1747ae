import type { ReactNode } from 'react';
import { Screen } from '../../ui/layout.tsx';
import { EmptyState } from '../../ui/states.tsx';

export default function RunScreen(): ReactNode {
  return (
    <Screen title="Run">
      <EmptyState icon="pulse" title="Nothing is running" />
    </Screen>
  );
}
