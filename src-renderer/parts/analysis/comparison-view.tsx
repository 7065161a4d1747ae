// Each difference between two runs or campaigns, with its interval.
import './analysis.css';
import type { ReactNode } from 'react';
import {
  basisNotes,
  type Change,
  type Comparison,
  type Difference,
  differenceTexts,
  findingLabel,
  type Significance,
} from '../../../src-shared/model/runs/comparison.ts';
import { figureKey, figureLabel, formatResult, withoutRepeats } from '../../../src-shared/model/runs/figures.ts';
import { useQuery } from '../../platform/hooks.ts';
import { Panel } from '../../ui/layout.tsx';
import { Badge, Notice, type Tone } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';

const findingTones: Record<Significance, Tone> = {
  better: 'good',
  worse: 'bad',
  'within-noise': 'info',
  unknown: 'neutral',
  'not-comparable': 'warning',
};

function DifferenceRow({ one, finding }: { one: Difference; finding: string }): ReactNode {
  const { difference, share, interval } = differenceTexts(one);
  const sides = [one.a, one.b].map((side) => side && formatResult(one.result, side.value));
  return (
    <tr>
      <th scope="row">{figureLabel(one)}</th>
      {[...sides, difference, share, interval].map((text, index) => (
        <td key={index}>{text ?? '–'}</td>
      ))}
      <td className="words">
        <Badge tone={findingTones[one.finding]}>{finding}</Badge>
      </td>
    </tr>
  );
}

function Heads({ titles, last }: { titles: readonly string[]; last?: string }): ReactNode {
  return (
    <thead>
      <tr>
        {titles.map((title) => (
          <th key={title} scope="col">
            {title}
          </th>
        ))}
        {last && (
          <th scope="col" className="words">
            {last}
          </th>
        )}
      </tr>
    </thead>
  );
}

function Changes({ title, changes, letter }: { title: string; changes: readonly Change[]; letter: string }): ReactNode {
  if (changes.length === 0) return null;
  return (
    <table aria-label={title} className="changes">
      <Heads titles={[title, 'A', letter]} />
      <tbody>
        {changes.map(({ what, a, b }, index) => (
          <tr key={index}>
            <th scope="row">{what}</th>
            <td>{a ?? '–'}</td>
            <td>{b ?? '–'}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** `letter` is what the screen calls the second side. */
export function ComparisonView({ comparison, letter = 'B' }: { comparison: Comparison; letter?: string }): ReactNode {
  const { basis, groups, configChanges, hostChanges, warnings } = comparison;
  return (
    <Panel title={`Does ${letter} differ from A?`} flush>
      <div className="findings">
        <p className="muted">{basisNotes[basis]}</p>
        {warnings.length > 0 && <Notice tone="warning">{warnings.join(' ').replace(/\bB\b/g, letter)}</Notice>}
        <table aria-label={`Differences of ${letter} from A`}>
          <Heads titles={['Result', 'A', letter, `${letter} − A`, 'Of A', '95% interval']} last="Significance" />
          {groups.map(({ label, differences }) => (
            <tbody key={label}>
              {label && (
                <tr>
                  <th scope="rowgroup" colSpan={7}>
                    {label}
                  </th>
                </tr>
              )}
              {differences.length === 0 && (
                <tr>
                  <td className="words muted" colSpan={7}>
                    There is no figure that both sides have.
                  </td>
                </tr>
              )}
              {withoutRepeats(differences).map((one) => (
                <DifferenceRow key={figureKey(one)} one={one} finding={findingLabel(one.finding, basis, letter)} />
              ))}
            </tbody>
          ))}
        </table>
        <Changes title="How the configs differ" changes={configChanges} letter={letter} />
        <Changes title="How the hosts differ" changes={hostChanges} letter={letter} />
      </div>
    </Panel>
  );
}

/** Leaves the configs to the screen, which sets all of its runs' side by side. */
export function RunDifferences({ a, b, letter }: { a: string; b: string; letter: string }): ReactNode {
  return (
    <Loaded query={useQuery('analysis.compare', { a, b })}>
      {(comparison) => <ComparisonView comparison={{ ...comparison, configChanges: [] }} letter={letter} />}
    </Loaded>
  );
}
