import { type ReactNode, useMemo, useState } from 'react';
import type { CheckProgress, FabricCheck, Metric } from '../../../src-shared/model/fabric/check.ts';
import { railsIn } from '../../../src-shared/model/fabric/figures.ts';
import { devicesOf, heatMapOf } from '../../../src-shared/presentation/fabric-map.ts';
import { groupMapOf, type PortView, portMapOf, portViewsOf } from '../../../src-shared/presentation/fabric-overview.ts';
import { Segmented, Select } from '../../ui/fields.tsx';
import { HeatMapView } from '../../ui/heat-map.tsx';
import { Panel } from '../../ui/layout.tsx';

const metrics = [
  { value: 'bandwidth', label: 'Bandwidth' },
  { value: 'latency', label: 'Latency' },
] as const;
const viewLabels: Record<PortView, string> = { alone: 'Alone', together: 'Together', latency: 'Latency' };

/** The members that are accused by themselves, and not as a group. */
function accusedIn({ verdict }: FabricCheck): number[] {
  return (
    verdict?.suspects.flatMap(({ members, question }) =>
      members.length === 1 || question === 'host' ? members : [],
    ) ?? []
  );
}

export function PathMap({ check, progress }: { check: FabricCheck; progress: CheckProgress | null }): ReactNode {
  const [metric, setMetric] = useState<Metric>('bandwidth');
  const [chosenRail, setChosenRail] = useState<string>();
  const rails = useMemo(() => railsIn(check), [check]);
  // Until one is chosen, it shows the first suspect's.
  const focusId = check.verdict?.suspects[0]?.members[0] ?? 0;
  const rail = rails.find(({ number }) => String(number) === (chosenRail ?? String(check.members[focusId]?.rail)));
  const map = useMemo(() => rail && heatMapOf(check.members, rail, metric), [check, rail, metric]);
  if (!rail || !map) return null;
  const options = rails.map(({ number }) => ({ value: String(number), label: `Rail ${number}` }));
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
      <HeatMapView map={map} measuring={progress?.measuring} accused={accusedIn(check)} />
    </Panel>
  );
}

export function PortMapPanel({
  check,
  onPick,
}: {
  check: FabricCheck;
  onPick: (memberId: number | undefined) => void;
}): ReactNode {
  const [view, setView] = useState<PortView>('alone');
  const map = useMemo(() => portMapOf(check, view), [check, view]);
  const options = portViewsOf(check).map((value) => ({ value, label: viewLabels[value] }));
  return (
    <Panel
      title="Ports"
      detail={<span className="truncate">Click one for its paths</span>}
      actions={
        options.length > 1 && (
          <Segmented<PortView> label="Ports' figure" options={options} value={view} onChange={setView} />
        )
      }
    >
      <HeatMapView
        map={map}
        marked={accusedIn(check).map((id) => map.pairOf(id))}
        onPick={(pair) => onPick(map.memberAt(pair))}
      />
    </Panel>
  );
}

export function GroupMapPanel({ check }: { check: FabricCheck }): ReactNode {
  const map = useMemo(() => groupMapOf(check), [check]);
  return (
    map && (
      <Panel title="Groups under load">
        <HeatMapView map={map} />
      </Panel>
    )
  );
}
