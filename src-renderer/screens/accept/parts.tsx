import type { ReactNode } from 'react';
import type { BurnInEvent } from '../../../src-shared/model/acceptance/burn-in.ts';
import { burnInEventLabels } from '../../../src-shared/model/acceptance/checks.ts';
import type { AcceptanceFinding } from '../../../src-shared/model/acceptance/record.ts';
import { checkTexts, evidenceOf, sentenceOf } from '../../../src-shared/presentation/acceptance/words.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { standingLooks } from '../../parts/runs/badges.tsx';
import { inAppWords } from '../../ui/app-words.ts';
import { Facts } from '../../ui/facts.tsx';

export function Part({ title, children }: { title: string; children: readonly ReactNode[] | ReactNode }): ReactNode {
  const isEmpty = Array.isArray(children) && children.length === 0;
  return (
    !isEmpty && (
      <div className="accept-part">
        <h3 className="caption">{title}</h3>
        {children}
      </div>
    )
  );
}

interface CardProps {
  finding: AcceptanceFinding;
  alsoOn?: string;
  isFolded?: boolean;
}

export function FindingCard({ finding, alsoOn, isFolded = false }: CardProps): ReactNode {
  const { check, status, command, evidence } = finding;
  const { remedy } = inAppWords({ code: finding.code, remedy: finding.remedy ?? undefined });
  return (
    <details className="accept-finding" data-tone={standingLooks[status].tone} open={!isFolded}>
      <summary>
        {check && `${checkTexts[check].title}. `}
        {sentenceOf(finding)}
        {alsoOn && ` Also on ${alsoOn}.`}
      </summary>
      <div className="accept-part">
        <Facts facts={evidenceOf({ ...finding, evidence: [] })} />
        {evidence.map((line, index) => (
          <p key={index}>{line}</p>
        ))}
        {remedy && <p className="muted">{remedy}</p>}
        {command && <code title="A command that reproduces it">{command}</code>}
      </div>
    </details>
  );
}

export function Events({ events }: { events: readonly BurnInEvent[] }): ReactNode {
  return (
    <Part title="Burn-in events, the latest first">
      {events.toReversed().map(({ at, host, device, kind, message }, index) => (
        <p key={index}>
          <span className="muted">{localTime(at)}</span> <strong>{[host, device].filter(Boolean).join(' ')}</strong>{' '}
          {burnInEventLabels[kind]}. {message}
        </p>
      ))}
    </Part>
  );
}
