import './feedback.css';
import type { ReactNode } from 'react';
import { describeProblem, type Problem } from '../../src-shared/model/problem.ts';
import { inAppWords } from './app-words.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'neutral' | 'info' | 'good' | 'warning' | 'bad';

export function Badge({
  tone = 'neutral',
  icon,
  title,
  children,
}: {
  tone?: Tone;
  icon?: IconName;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {icon && <Icon name={icon} size={12} />}
      {children}
    </span>
  );
}

interface NoticeProps {
  tone?: Exclude<Tone, 'neutral'>;
  actions?: ReactNode;
}

/** Each tone has an icon of its own, so that colour is never the only sign. */
export function Notice({ tone = 'info', actions, children }: NoticeProps & { children: ReactNode }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={tone} />
      <div className="grow">{children}</div>
      {actions && <div className="notice-actions">{actions}</div>}
    </div>
  );
}

/** Where it happened, what happened, and what to try. */
export function ProblemNotice({ problem, tone = 'bad', actions }: NoticeProps & { problem: Problem }): ReactNode {
  const { message, remedy } = inAppWords(problem);
  const place = describeProblem({ ...problem, message: '', remedy: undefined });
  return (
    <Notice tone={tone} actions={actions}>
      <p>
        {place && <strong>{place}</strong>}
        {message}
      </p>
      {remedy && <p className="muted">{remedy}</p>}
    </Notice>
  );
}

export function ProblemList({
  problems,
  tone,
}: {
  problems: readonly Problem[];
  tone?: NoticeProps['tone'];
}): ReactNode {
  return problems.map((problem, index) => <ProblemNotice key={index} problem={problem} tone={tone} />);
}
