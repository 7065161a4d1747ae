import './analysis.css';
import type { ReactNode } from 'react';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { describeVerdict } from '../../../src-shared/presentation/verdict-words.ts';
import { useQuery } from '../../platform/hooks.ts';
import { Badge, Notice, ProblemList } from '../../ui/notice.tsx';

/** Missed thresholds come first. */
export function VerdictView({ verdict }: { verdict: Verdict }): ReactNode {
  const checks = verdict.checks.toSorted((a, b) => Number(a.met) - Number(b.met));
  return (
    <section aria-label="Thresholds">
      <Notice tone={verdict.met ? 'good' : 'bad'}>
        <strong>{describeVerdict(verdict)}</strong>
        <ul className="checks">
          {checks.map(({ met, subject, threshold, message }, index) => (
            <li key={index}>
              <Badge tone={met ? 'good' : 'bad'}>{met ? 'met' : 'missed'}</Badge> <code>{threshold}</code>{' '}
              {subject && `${subject}: `}
              {message}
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
