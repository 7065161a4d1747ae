import './layout.css';
import { Fragment, type ReactNode } from 'react';

/** Labels beside what they say. */
export function Facts({ facts }: { facts: readonly (readonly [label: string, text: ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(([label, text], index) => (
        <Fragment key={index}>
          <dt>{label}</dt>
          <dd>{text}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
