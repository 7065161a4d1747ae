import { type ReactNode, useDeferredValue, useState } from 'react';
import type { ResultOf } from '../../../src-shared/api/api.ts';
import { formatSpan } from '../../../src-shared/common/units.ts';
import type { Suspect } from '../../../src-shared/model/fabric/check.ts';
import { aboutCheck, headlineOf } from '../../../src-shared/presentation/fabric-map.ts';
import { canMapPaths, leadsWithPaths } from '../../../src-shared/presentation/fabric-overview.ts';
import { VerdictView } from '../../parts/analysis/verdict-view.tsx';
import { RecordNote } from '../../parts/records/record-actions.tsx';
import { DeviceBadge, StandingBadge, standingLooks } from '../../parts/runs/badges.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { Icon } from '../../ui/icon.tsx';
import { Panel } from '../../ui/layout.tsx';
import { ProblemList } from '../../ui/notice.tsx';
import { Loaded, Spinner } from '../../ui/states.tsx';
import { GroupMapPanel, PathMap, PortMapPanel } from './maps.tsx';
import { PathsTable } from './paths-table.tsx';
import { Facts, PortDetail } from './port-detail.tsx';

const MOST_SUSPECTS = 100;
const MOST_UNFOLDED = 3;

function Banner({ check, progress, standing }: ResultOf<'fabric.open'>): ReactNode {
  if (check.state === 'running') {
    return (
      <div className="fabric-banner" data-tone="info" role="status">
        <Spinner />
        <h2 className="grow truncate">{progress?.activity ?? 'Running in another VerbsLab'}</h2>
        {check.plannedNs !== undefined && <span className="muted">About {formatSpan(check.plannedNs)} in all</span>}
        {progress && progress.total > 0 && <progress aria-label="Rounds" value={progress.done} max={progress.total} />}
      </div>
    );
  }
  const { tone } = standingLooks[standing.status];
  return (
    <div className="fabric-banner" data-tone={tone} role="status">
      <Icon name={tone} size={20} />
      <h2 className="grow">{headlineOf(check)}</h2>
      <StandingBadge standing={standing} />
      <DeviceBadge devices={[...new Set(check.members.map(({ device }) => device))]} />
    </div>
  );
}

function SuspectView({ suspect, isOpen }: { suspect: Suspect; isOpen: boolean }): ReactNode {
  return (
    <details className="fabric-suspect" open={isOpen}>
      <summary>{suspect.headline}</summary>
      <ul>
        {suspect.evidence.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ul>
      <p className="muted">{suspect.remedy}</p>
    </details>
  );
}

function Check({ id, opened }: { id: string; opened: ResultOf<'fabric.open'> }): ReactNode {
  const { check, progress, thresholds } = opened;
  const { suspects = [], notes = [] } = check.verdict ?? {};
  const [memberId, setMemberId] = useState<number>();
  const leads = leadsWithPaths(check);
  return (
    <div className="stack fabric-check">
      <Banner {...opened} />
      <RecordNote note={check.note} />
      {thresholds && <VerdictView verdict={thresholds} />}
      <ProblemList problems={check.problems} />
      <div className="fabric-columns">
        <div className="stack">
          {leads ? <PathMap check={check} progress={progress} /> : <PortMapPanel check={check} onPick={setMemberId} />}
          <GroupMapPanel check={check} />
          {!leads && !check.quick && canMapPaths(check) && <PathMap check={check} progress={progress} />}
        </div>
        <div className="stack">
          {suspects.length > 0 && (
            <Panel title="Suspects" className="fabric-suspects">
              {suspects.slice(0, MOST_SUSPECTS).map((suspect, index) => (
                <SuspectView key={index} suspect={suspect} isOpen={index === 0 || suspects.length <= MOST_UNFOLDED} />
              ))}
              {suspects.length > MOST_SUSPECTS && <p className="muted">The rest are in the exports.</p>}
            </Panel>
          )}
          <Panel title="About this check">
            {notes.map((note, index) => (
              <p key={index}>{note}</p>
            ))}
            <Facts facts={aboutCheck(check)} />
            <ProblemList problems={check.warnings} tone="warning" />
          </Panel>
        </div>
      </div>
      {memberId !== undefined && (
        <PortDetail key={memberId} id={id} check={check} memberId={memberId} onClose={() => setMemberId(undefined)} />
      )}
      {check.state !== 'running' && check.paths.length > 0 && (
        <PathsTable title="Paths" members={check.members} paths={check.paths} />
      )}
    </div>
  );
}

/** A large check takes long to parse. Drawing it apart from that, and in slices, keeps the page answering. */
function DeferredCheck({ id, opened }: { id: string; opened: ResultOf<'fabric.open'> }): ReactNode {
  const drawn = useDeferredValue<typeof opened | null>(opened, null);
  return drawn && <Check id={id} opened={drawn} />;
}

export function CheckView({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useQuery('fabric.open', { id })}>{(opened) => <DeferredCheck id={id} opened={opened} />}</Loaded>
  );
}
