import { StudyComparison } from './study-comparison.tsx';
import '../../parts/runs/pages.css';
import './results.css';
import type { ReactNode } from 'react';
import { recordKinds } from '../../../src-shared/model/records.ts';
import { useRoute } from '../../state/router.ts';
import { Comparison } from './comparison.tsx';
import { HistoryView } from './history-view.tsx';
import { RunPage } from './one-run/run-page.tsx';
import { SearchPage } from './search-page.tsx';
import { SizesPage } from './sizes-page.tsx';

/** `results` is the history, `results/ID` one run, and `results/ID/ID/...` a comparison, of runs unless `of` says otherwise. */
export default function ResultsScreen(): ReactNode {
  const ids = useRoute((route) => route.path);
  const kind = useRoute((route) => recordKinds.find((one) => one === route.query.of));
  const [id, second] = ids;
  if (id === undefined) return <HistoryView />;
  if (second !== undefined && kind && kind !== 'run') return <StudyComparison kind={kind} a={id} b={second} />;
  if (kind === 'search') return <SearchPage key={id} id={id} />;
  if (kind === 'sizes') return <SizesPage key={id} id={id} />;
  return second === undefined ? <RunPage key={id} id={id} /> : <Comparison ids={ids} />;
}
