import type { ReactNode } from 'react';
import { useHistoryPlace } from '../../state/history-place.ts';
import { hrefTo } from '../../state/router.ts';

/** The title of a page below the history. */
export function UnderResults({ children }: { children: ReactNode }): ReactNode {
  return (
    <>
      <a className="crumb" href={hrefTo('results', useHistoryPlace())}>
        Results
      </a>
      {children}
    </>
  );
}
