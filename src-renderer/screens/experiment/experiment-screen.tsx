import type { ReactNode } from 'react';
import { Screen } from '../../ui/layout.tsx';
import { EmptyState } from '../../ui/states.tsx';

export default function ExperimentScreen(): ReactNode {
  return (
    <Screen title="Experiment">
      <EmptyState icon="experiment" title="No experiment is open" />
    </Screen>
  );
}
