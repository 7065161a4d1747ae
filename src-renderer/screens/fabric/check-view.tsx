import { type ReactNode, useMemo, useState } from 'react';
import type { ResultOf } from '../../../src-shared/api/api.ts';
import type { CheckProgress, FabricCheck, Metric, Suspect } from '../../../src-shared/model/fabric/check.ts';
import { railsIn } from '../../../src-shared/model/fabric/figures.ts';
import { aboutCheck, devicesOf, headlineOf, heatMapOf } from '../../../src-shared/presentation/fabric-map.ts';
import { VerdictView } from '../../parts/analysis/verdict-view.tsx';
import { RecordNote } from '../../parts/records/record-actions.tsx';
import { DeviceBadge, StandingBadge, standingLooks } from '../../parts/runs/badges.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { Segmented, Select } from '../../ui/fields.tsx';
import { HeatMapView } from '../../ui/heat-map.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Panel } from '../../ui/layout.tsx';
import { ProblemList } from '../../ui/notice.tsx';
import { Loaded, Spinner } from '../../ui/states.tsx';
import { PathsTable } from './paths-table.tsx';

const MOST_SUSPECTS = 100;
const MOST_UNFOLDED = 3;
const metrics = [
  { value: 'bandwidth', label: 'Bandwidth' },
  { value: 'latency', label: 'Latency' },
] as const;

function Banner({ check, progress, standing }: ResultOf<'fabric.open'>): ReactNode {
  if (check.state === 'running') {
    return (
      <div className="fabric-banner" data-tone="info" role="status">
        <Spinner />
        <h2 className="grow truncate">{progress?.activity ?? 'Running in another VerbsLab'}</h2>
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

function MapPanel({ check, progress }: { check: FabricCheck; progress: CheckProgress | null }): ReactNode {
  const [metric, setMetric] = useState<Metric>('bandwidth');
  const [chosenRail, setChosenRail] = useState<string>();
  const rails = useMemo(() => railsIn(check), [check]);
  // Until one is chosen, it follows the work, and then shows the first suspect's.
  const focusId = progress?.measuring[0]?.from ?? check.verdict?.suspects[0]?.members[0] ?? check.paths.at(-1)?.from;
  const rail = rails.find(({ number }) => String(number) === (chosenRail ?? String(check.members[focusId ?? 0]?.rail)));
  const map = useMemo(() => rail && heatMapOf(check.members, rail, metric), [check, rail, metric]);
  if (!rail || !map) return null;
  const options = rails.map(({ number }) => ({ value: String(number), label: `Rail ${number}` }));
  const accused = check.verdict?.suspects.flatMap(({ members }) => (members.length === 1 ? members : [])) ?? [];
  return (
    <Panel
      title="Heat map"
      detail={<span className="truncate">{devicesOf(rail.ids.flatMap((id) => check.members[id] ?? []))}</span>}
      actions={
        <>
          {rails.length > 1 && (
            <Select label="Rail" hideLabel options={options} value={String(rail.number)} onChange={setChosenRail} />
          )}
          <Segmented<Metric> label="Figure" options={metrics} value={metric} onChange={setMetric} />
        </>
      }
    >
      <HeatMapView map={map} measuring={progress?.measuring} accused={accused} />
    </Panel>
  );
}

export function CheckView({ id }: { id: string }): ReactNode {
  const query = useQuery('fabric.open', { id });
  return (
    <Loaded query={query}>
      {(opened) => {
        const { check, progress, thresholds } = opened;
        const { suspects = [], notes = [] } = check.verdict ?? {};
        return (
          <div className="stack fabric-check">
            <Banner {...opened} />
            <RecordNote note={check.note} />
            {thresholds && <VerdictView verdict={thresholds} />}
            <ProblemList problems={check.problems} />
            <div className="fabric-columns">
              <MapPanel check={check} progress={progress} />
              <div className="stack">
                {suspects.length > 0 && (
                  <Panel title="Suspects">
                    {suspects.slice(0, MOST_SUSPECTS).map((suspect, index) => (
                      <SuspectView
                        key={index}
                        suspect={suspect}
                        isOpen={index === 0 || suspects.length <= MOST_UNFOLDED}
                      />
                    ))}
                    {suspects.length > MOST_SUSPECTS && <p className="muted">The rest are in the exports.</p>}
                  </Panel>
                )}
                <Panel title="About this check">
                  {notes.map((note, index) => (
                    <p key={index}>{note}</p>
                  ))}
                  <dl className="fabric-facts">
                    {aboutCheck(check).flatMap(([label, text]) => [
                      <dt key={label}>{label}</dt>,
                      <dd key={`${label} text`}>{text}</dd>,
                    ])}
                  </dl>
                  <ProblemList problems={check.warnings} tone="warning" />
                </Panel>
              </div>
            </div>
            {check.state !== 'running' && check.paths.length > 0 && <PathsTable check={check} />}
          </div>
        );
      }}
    </Loaded>
  );
}
