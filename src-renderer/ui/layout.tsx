import './layout.css';
import { type ReactNode, useId } from 'react';
import type { Tone } from './notice.tsx';

interface Titled {
  title: ReactNode;
  /** Shown after the title: badges, a name, a filter. */
  detail?: ReactNode;
  /** Shown at the far end. */
  actions?: ReactNode;
  /** No padding or scrolling, for content that fills the space and scrolls by itself. */
  flush?: boolean;
  children: ReactNode;
}

/** The frame of every screen: a title bar that stays, and a body that scrolls. */
export function Screen({ title, detail, actions, flush, children }: Titled): ReactNode {
  return (
    <div className="screen">
      <header>
        <h1 className="truncate">{title}</h1>
        <div className="row screen-detail">{detail}</div>
        <div className="row screen-actions">{actions}</div>
      </header>
      <div className={flush ? 'body flush' : 'body'}>{children}</div>
    </div>
  );
}

export function Panel({
  title,
  detail,
  actions,
  flush,
  className = '',
  children,
}: Titled & { className?: string }): ReactNode {
  const id = useId();
  return (
    <section className={`panel ${className}`} aria-labelledby={id}>
      <header>
        <h2 id={id} className="truncate">
          {title}
        </h2>
        <div className="row grow muted">{detail}</div>
        {actions}
      </header>
      <div className={flush ? 'body flush' : 'body'}>{children}</div>
    </section>
  );
}

export function Toolbar({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="toolbar" role="group" aria-label={label}>
      {children}
    </div>
  );
}

export function Stats({ children }: { children: ReactNode }): ReactNode {
  return <dl className="stats">{children}</dl>;
}

interface StatProps {
  label: string;
  /** As src-shared/common/units.ts writes it: "93.4 Gb/s". The unit is set smaller than the number. */
  value: string;
  note?: ReactNode;
  tone?: Tone;
}

/** One headline figure. It goes inside `Stats`. */
export function Stat({ label, value, note, tone }: StatProps): ReactNode {
  const [, figure = value, unit] = /^([\d.,+−-]+)( \D+)$/.exec(value) ?? [];
  return (
    <div className="stat">
      <dt>{label}</dt>
      <dd className="stat-value" data-tone={tone}>
        {figure}
        {unit && <small>{unit}</small>}
      </dd>
      {note && <dd className="stat-note">{note}</dd>}
    </div>
  );
}
