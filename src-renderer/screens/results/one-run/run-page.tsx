import type { ReactNode } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { ProbesTab } from '../../../parts/probes/probes-view.tsx';
import { isComparable } from '../../../parts/records/history-rows.ts';
import { type ExportChoice, listedId, RecordActions, WHOLE_RECORD } from '../../../parts/records/record-actions.tsx';
import { DeviceBadge, StandingBadge } from '../../../parts/runs/badges.tsx';
import { timeOf, titleOf } from '../../../parts/runs/run-columns.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { navigate, setQuery, useRoute } from '../../../state/router.ts';
import { offerAgain } from '../../../state/set-up-store.ts';
import { Button } from '../../../ui/button.tsx';
import { Screen } from '../../../ui/layout.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
import { UnderResults } from '../crumbs.tsx';
import { AdaptersTab } from './adapters-tab.tsx';
import { FollowersTab, QueuePairsTab } from './figure-tabs.tsx';
import { OverviewTab } from './overview-tab.tsx';
import { PatternsTab } from './patterns-tab.tsx';
import { RangeTab } from './range-tab.tsx';
import { ConfigTab, HostsTab, LogsTab } from './set-up-tabs.tsx';
import { TimelineTab } from './timeline-tab.tsx';

const tabs = [
  { value: 'overview', label: 'Overview', View: OverviewTab },
  { value: 'patterns', label: 'Patterns and operations', View: PatternsTab },
  { value: 'adapters', label: 'Adapters', View: AdaptersTab },
  { value: 'followers', label: 'Followers', View: FollowersTab },
  { value: 'queue-pairs', label: 'Queue pairs', View: QueuePairsTab },
  { value: 'range', label: 'Time range', View: RangeTab },
  { value: 'timeline', label: 'Timeline', View: TimelineTab },
  { value: 'probes', label: 'Probes', View: ProbesTab },
  { value: 'config', label: 'Config', View: ConfigTab },
  { value: 'hosts', label: 'Hosts', View: HostsTab },
  { value: 'logs', label: 'Logs', View: LogsTab },
] as const;

const exportChoices: ExportChoice[] = [
  { label: 'HTML report', note: 'One page with figures and charts, to send', format: 'html' },
  {
    label: 'CSV: summary',
    note: 'A row for each follower, pattern, operation and size',
    format: 'csv',
    table: 'summary',
  },
  { label: 'CSV: adapters', note: 'A row for each host and adapter, slowest first', format: 'csv', table: 'adapters' },
  { label: 'CSV: queue pairs', note: 'A row for each queue pair and operation', format: 'csv', table: 'queue-pairs' },
  { label: 'CSV: seconds', note: 'The series, with every second', format: 'csv', table: 'seconds' },
  { label: 'CSV: probes', note: 'Every value of every probe', format: 'csv', table: 'probes' },
  WHOLE_RECORD,
  { label: 'JSON: ResultReport', note: 'As ProtoJSON, for programs that read VerbsMarks reports', format: 'json' },
  { label: 'JSON: probes', note: 'With their definitions', format: 'json', table: 'probes' },
  { label: 'Text format', note: 'The ResultReport, as VerbsMarks writes it', format: 'textpb' },
];

function Actions({ run }: { run: OpenedRun }): ReactNode {
  const id = listedId(run.id, run.record);
  const records = useQuery('records.list').value?.records;
  return (
    <>
      {isComparable(id, records) && (
        <Button icon="compare" onClick={() => navigate('results', { query: { with: id } })}>
          Compare
        </Button>
      )}
      <RecordActions
        id={id}
        exports={exportChoices.filter(({ table }) => table !== 'adapters' || run.record.adapters)}
        onAgain={(isKept) => offerAgain(run, isKept)}
      />
    </>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useQuery('runs.open', { id });
  const asked = useRoute((route) => route.query.tab);
  const run = query.value;
  const shown = tabs.filter(({ value }) => value !== 'adapters' || run?.record.adapters);
  const tab = shown.find(({ value }) => value === asked) ?? tabs[0];
  const detail = run && (
    <>
      <StandingBadge standing={run.standing} />
      <DeviceBadge devices={run.record.devices} />
      <span className="muted">{timeOf(run.record)}</span>
    </>
  );
  return (
    <Screen
      title={<UnderResults>{run && titleOf(run.record)}</UnderResults>}
      detail={detail}
      actions={run && <Actions run={run} />}
      flush
    >
      <Loaded query={query}>
        {(opened) => (
          <div className="run-page">
            <Tabs
              label="Parts of the run"
              tabs={shown}
              value={tab.value}
              onChange={(value) => setQuery({ tab: value })}
            >
              <tab.View key={opened.record.outcome} run={opened} />
            </Tabs>
          </div>
        )}
      </Loaded>
    </Screen>
  );
}
