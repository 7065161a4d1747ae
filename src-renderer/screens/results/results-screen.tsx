import type { ReactNode } from 'react';
import { Screen } from '../../ui/layout.tsx';
import { EmptyState } from '../../ui/states.tsx';

export default function ResultsScreen(): ReactNode {
  return (
    <Screen title="Results">
      <EmptyState icon="results" title="No runs yet" />
    </Screen>
  );
}
