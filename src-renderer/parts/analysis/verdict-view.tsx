import { tones } from '../../../src-shared/presentation/standing.ts';
import './analysis.css';
import type { ReactNode } from 'react';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { checksWith, describeCheck, describeVerdict, wordFor } from '../../../src-shared/presentation/verdict-words.ts';
import { useQuery } from '../../platform/hooks.ts';
import { Badge, Notice, ProblemList } from '../../ui/notice.tsx';

/** In the order of showing. */
const statuses = ['fail', 'untested', 'pass'] as const;

export function VerdictView({ verdict }: { verdict: Verdict }): ReactNode {
  const checks = statuses.flatMap((status) => checksWith(status, verdict).map((check) => ({ check, status })));
  return (
    <section aria-label="Thresholds">
      <Notice tone={tones[checks[0]?.status ?? 'pass']}>
        <strong>{describeVerdict(verdict)}</strong>
        <ul className="checks">
          {checks.map(({ check, status }, index) => (
            <li key={index}>
              <Badge tone={tones[status]}>{wordFor(check, verdict)}</Badge> <code>{check.threshold}</code>{' '}
              {check.subject && `${check.subject}: `}
              {describeCheck(check)}
            </li>
          ))}
        </ul>
      </Notice>
    </section>
  );
}

/** Nothing, for a run that was never judged. */
export function RunVerdict({ id }: { id: string }): ReactNode {
  const { value: verdict, problems } = useQuery('analysis.verdict', { id });
  return verdict ? <VerdictView verdict={verdict} /> : <ProblemList problems={problems} tone="warning" />;
}
