import type { ReactNode } from 'react';
import { Screen } from '../../ui/layout.tsx';
import { EmptyState } from '../../ui/states.tsx';

export default function HomeScreen(): ReactNode {
  return (
    <Screen title="Home">
      <EmptyState icon="home" title="Welcome to VerbsLab" />
    </Screen>
  );
}
