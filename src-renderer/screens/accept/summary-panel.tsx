import type { ReactNode } from 'react';
import type { OpenedAcceptance } from '../../../src-shared/api/accept.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import { acceptanceStatuses } from '../../../src-shared/model/acceptance/checks.ts';
import { type FindingRow, whyNotMade } from '../../../src-shared/presentation/acceptance/summary.ts';
import { checkTexts, limitSources } from '../../../src-shared/presentation/acceptance/words.ts';
import { VerdictView } from '../../parts/analysis/verdict-view.tsx';
import { RecordNote } from '../../parts/records/record-actions.tsx';
import { setQuery } from '../../state/router.ts';
import { Facts } from '../../ui/facts.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Spinner } from '../../ui/states.tsx';
import { Events, FindingCard, Part } from './parts.tsx';

function rowView({ place, host, text }: FindingRow, index: number): ReactNode {
  return (
    <p key={index}>
      {host === undefined ? (
        <strong>{place}</strong>
      ) : (
        <button type="button" className="accept-place" onClick={() => setQuery({ host, device: undefined })}>
          {place}
        </button>
      )}{' '}
      {text}
    </p>
  );
}

const paragraph = (text: string, index: number): ReactNode => <p key={index}>{text}</p>;

function Tallies({ opened: { tallies, progress } }: { opened: OpenedAcceptance }): ReactNode {
  return (
    <table className="accept-table" aria-label="Adapters by check">
      <thead>
        <tr>
          <th className="caption">Adapters</th>
          {acceptanceStatuses.map((status) => (
            <th key={status}>{status}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {tallies.map((tally) => (
          <tr key={tally.check}>
            <th className="row" title={checkTexts[tally.check].covers}>
              {checkTexts[tally.check].title}
              {progress?.check === tally.check && <Spinner />}
            </th>
            {whyNotMade(tally) ? (
              <td colSpan={3} className="muted">
                {whyNotMade(tally)}
              </td>
            ) : (
              acceptanceStatuses.map((status) => (
                <td key={status} className="accept-status" data-status={tally.counts[status] > 0 ? status : 'skipped'}>
                  {formatCount(tally.counts[status])}
                </td>
              ))
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function SummaryPanel({ opened }: { opened: OpenedAcceptance }): ReactNode {
  const { note, verdict, fabricFaults, failures, notTested, warnings, notes, events, limits, basis, about, state } =
    opened;
  return (
    <Panel title="Summary" detail={<span className="truncate">Click an adapter for its evidence.</span>}>
      <RecordNote note={note} />
      {state === 'running' && <Tallies opened={opened} />}
      <Part title="Faults of the fabric">
        {fabricFaults.map((finding, index) => (
          <FindingCard key={index} finding={finding} isFolded />
        ))}
      </Part>
      <Part title="What failed">{failures.map(rowView)}</Part>
      <Part title="What was not tested">{notTested.map(paragraph)}</Part>
      {verdict && <VerdictView verdict={verdict} />}
      {state !== 'running' && <Tallies opened={opened} />}
      <Events events={events} />
      <Part title="Warnings, which fail no host">{warnings.map(rowView)}</Part>
      <Part title="What the hosts were held to">
        <p>{basis}</p>
        {limits.map(({ name, value, source }, index) => (
          <p key={index}>
            <strong>{name}:</strong> {value} <span className="muted">({limitSources[source]})</span>
          </p>
        ))}
      </Part>
      <Part title="About this acceptance">
        <Facts facts={about} />
        {notes.map(paragraph)}
      </Part>
    </Panel>
  );
}
