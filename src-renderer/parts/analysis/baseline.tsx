// Which of the compared records is A: the oldest, until the user chooses another.
import type { ReactNode } from 'react';
import { setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';

/** The baseline, and then the others from the oldest. One of unknown age comes last. */
export function useBaselineFirst<Side extends { id: string }>(
  sides: readonly Side[],
  timeOf: (side: Side) => string | null | undefined,
): Side[] {
  const chosen = useRoute(({ query }) => query.baseline);
  const rank = (side: Side): number => (side.id === chosen ? 0 : Date.parse(timeOf(side) ?? '') || Number.MAX_VALUE);
  return sides.toSorted((a, b) => rank(a) - rank(b));
}

export function MakeBaseline({ id, letter = 'B' }: { id: string; letter?: string }): ReactNode {
  return (
    <Button icon="compare" onClick={() => setQuery({ baseline: id })}>
      Make {letter} the baseline
    </Button>
  );
}
