// Two records: what was changed, the answer, and each difference with its interval.
import './analysis.css';
import { type ReactNode, useMemo, useState } from 'react';
import { formatCount } from '../../../src-shared/common/units.ts';
import { type AnsweredDifference, answered } from '../../../src-shared/model/runs/answers.ts';
import type { Change, Comparison } from '../../../src-shared/model/runs/comparison.ts';
import { figureKey, figureLabel } from '../../../src-shared/model/runs/figures.ts';
import {
  acrossAdapters,
  answerLabel,
  answerStatuses,
  basisNotes,
  comparedCells,
  comparedColumns,
  describeAnswer,
  marginText,
  shownRows,
} from '../../../src-shared/presentation/comparison-words.ts';
import { tones } from '../../../src-shared/presentation/standing.ts';
import { useQuery } from '../../platform/hooks.ts';
import { setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, Select } from '../../ui/fields.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Badge, Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';

const FIRST_CHANGES = 12;
const MARGINS = [0.01, 0.02, 0.03, 0.05, 0.1, 0.2];
const marginOptions = [
  { value: '', label: 'The usual margins' },
  ...MARGINS.map((margin) => ({ value: String(margin), label: `Margin: ${marginText(margin)}` })),
];

function DifferenceRow({ row, basis }: { row: AnsweredDifference; basis: Comparison['basis'] }): ReactNode {
  return (
    <tr>
      <th scope="row">{figureLabel(row)}</th>
      {comparedCells(row).map((text, index) => (
        <td key={index}>{text ?? '–'}</td>
      ))}
      <td className="words">
        <Badge
          tone={row.counts ? tones[answerStatuses[row.answer]] : 'neutral'}
          title={row.counts ? undefined : 'The answer above does not rest on this result.'}
        >
          {answerLabel(row, basis)}
        </Badge>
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

interface ChangesProps {
  /** What differs: "configs" or "hosts". */
  of: string;
  sides: readonly string[];
  /** `path` is the field as a config's text names it. */
  rows: readonly { label: string; path?: string; texts: readonly (string | null)[] }[];
}

export function Changes({ of, sides, rows }: ChangesProps): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (rows.length === 0) return <p className="muted">No difference between the {of} is recorded.</p>;
  const title = `How the ${of} differ`;
  const shown = isWhole ? rows : rows.slice(0, FIRST_CHANGES);
  return (
    <div className="panel findings changes">
      <table aria-label={title}>
        <Heads titles={[title, ...sides]} />
        <tbody>
          {shown.map(({ label, path, texts }, index) => (
            <tr key={index}>
              <th scope="row" title={path}>
                {label}
              </th>
              {texts.map((text, side) => (
                <td key={side}>{text ?? '–'}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < rows.length && (
        <p>
          <Button onClick={() => setWhole(true)}>Show all {formatCount(rows.length)}</Button>
        </p>
      )}
    </div>
  );
}

function rowsOf(changes: readonly Change[]): ChangesProps['rows'] {
  return changes.map((change) => {
    const { what, a, b } = change.words ?? change;
    return { label: what, path: change.words && change.what, texts: [a, b] };
  });
}

/** `letter` is what the screen calls the second side. */
function Answers({ comparison, letter }: { comparison: Comparison; letter: string }): ReactNode {
  const margin = useRoute(({ query }) => MARGINS.find((one) => String(one) === query.margin));
  const all = useRoute(({ query }) => query.rows === 'all');
  const answers = useMemo(() => answered(comparison, { margins: { all: margin } }), [comparison, margin]);
  const { basis, answer, groups, warnings } = answers;
  const { headline, details } = describeAnswer(answers, letter);
  const actions = (
    <>
      <Checkbox label="All results" checked={all} onChange={(on) => setQuery({ rows: on ? 'all' : undefined })} />
      <Select
        label="The least change that matters"
        title="The least change that matters"
        hideLabel
        options={marginOptions}
        value={String(margin ?? '')}
        onChange={(next) => setQuery({ margin: next || undefined })}
      />
    </>
  );
  return (
    <Panel title={`Is ${letter} worse than A?`} className="answers" actions={actions} flush>
      <div className="findings">
        <Notice tone={tones[answerStatuses[answer]]}>
          <strong>{headline}</strong> {details.join(' ')}
        </Notice>
        <table aria-label={`Differences of ${letter} from A`}>
          <Heads titles={['Result', ...comparedColumns(letter)]} last={`${letter} is`} />
          {groups.map(({ label, differences }) => (
            <tbody key={label}>
              {label && (
                <tr>
                  <th scope="rowgroup" colSpan={7}>
                    {label}
                  </th>
                </tr>
              )}
              {!differences.some(({ counts }) => counts) && (
                <tr>
                  <td className="words muted" colSpan={7}>
                    There is no figure to compare.
                  </td>
                </tr>
              )}
              {shownRows(differences, all).map((row) => (
                <DifferenceRow key={figureKey(row)} row={row} basis={basis} />
              ))}
            </tbody>
          ))}
        </table>
        {warnings.length > 0 && <Notice tone="warning">{warnings.join(' ').replace(/\bB\b/g, letter)}</Notice>}
        <p className="muted">{basisNotes[basis]}</p>
      </div>
    </Panel>
  );
}

export function ComparisonView({ comparison }: { comparison: Comparison }): ReactNode {
  return (
    <>
      <Changes of="configs" sides={['A', 'B']} rows={rowsOf(comparison.configChanges)} />
      <Changes of="hosts" sides={['A', 'B']} rows={rowsOf(acrossAdapters(comparison.hostChanges))} />
      <Answers comparison={comparison} letter="B" />
    </>
  );
}

/** Leaves the configs to the screen, which sets all of its runs' side by side. */
export function RunDifferences({ a, b, letter }: { a: string; b: string; letter: string }): ReactNode {
  return (
    <Loaded query={useQuery('analysis.compare', { a, b })}>
      {(comparison) => (
        <>
          {comparison.hostChanges.length > 0 && (
            <Changes of="hosts" sides={['A', letter]} rows={rowsOf(acrossAdapters(comparison.hostChanges))} />
          )}
          <Answers comparison={comparison} letter={letter} />
        </>
      )}
    </Loaded>
  );
}
