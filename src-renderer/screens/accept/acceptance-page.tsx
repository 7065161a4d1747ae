import type { ReactNode } from 'react';
import type { OpenedAcceptance } from '../../../src-shared/api/accept.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { type ExportChoice, listedId, RecordActions, WHOLE_RECORD } from '../../parts/records/record-actions.tsx';
import { standingLooks } from '../../parts/runs/badges.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { navigate, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Screen } from '../../ui/layout.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { EvidencePanel } from './evidence-panel.tsx';
import { GridPanel } from './grid-panel.tsx';
import { SummaryPanel } from './summary-panel.tsx';

const exportChoices: ExportChoice[] = [
  { format: 'html', label: 'HTML sheet', note: 'To print and sign, with a page for each failing host' },
  { format: 'csv', label: 'CSV', note: 'A row for each adapter and check' },
  WHOLE_RECORD,
  { format: 'json', label: 'JSON: results', note: 'Hosts, adapters and findings' },
];

function Actions({ id, opened }: { id: string; opened: OpenedAcceptance }): ReactNode {
  if (opened.state === 'running') {
    return (
      opened.activity !== null && (
        <Button variant="danger" icon="stop" onClick={() => attempt(() => call('accept.stop', { id: opened.id }))}>
          Stop
        </Button>
      )
    );
  }
  const retest = async (): Promise<void> =>
    navigate('accept', { path: [await call('accept.retest', { id: opened.id })] });
  return (
    <>
      {opened.canRetest && (
        <Button
          variant="primary"
          icon="play"
          title="Test only what failed or is untested"
          onClick={() => attempt(retest)}
        >
          Retest
        </Button>
      )}
      <Button icon="add" label="New acceptance" onClick={() => navigate('accept')} />
      <RecordActions id={listedId(id, opened)} exports={exportChoices} />
    </>
  );
}

const capitalised = (text: string): string => text.replace(/^gpu:|^./, (start) => start.toUpperCase());

function Banner({ opened: { standing, progress, activity, hosts } }: { opened: OpenedAcceptance }): ReactNode {
  const soFar = `${hosts.fail > 0 ? `${counted(hosts.fail, 'host')} failed so far.` : 'No host has failed so far.'}${activity === null ? ' It is running in another VerbsLab.' : ''}`;
  const isRunning = standing.status === 'running';
  return (
    <Notice tone={standingLooks[standing.status].tone}>
      <h2>{isRunning ? capitalised(activity ?? progress?.activity ?? 'Starting') : standing.text}</h2>
      <p>{isRunning ? soFar : standing.detail}</p>
    </Notice>
  );
}

export function AcceptancePage({ id }: { id: string }): ReactNode {
  const query = useQuery('accept.open', { id });
  const { host, device } = useRoute((route) => route.query);
  return (
    <Screen
      title="Accept"
      detail={<span className="muted truncate">{query.value && `${query.value.name} ${query.value.id}`}</span>}
      actions={query.value && <Actions id={id} opened={query.value} />}
      flush
    >
      <Loaded query={query}>
        {(opened) => (
          <div className="stack grow acceptance">
            <Banner opened={opened} />
            <ProblemList problems={opened.problems.slice(0, 1)} />
            <div className="grow acceptance-columns">
              <GridPanel opened={opened} host={host} device={device} />
              {host === undefined ? (
                <SummaryPanel opened={opened} />
              ) : (
                <EvidencePanel key={opened.progress?.check} id={id} host={host} device={device} />
              )}
            </div>
          </div>
        )}
      </Loaded>
    </Screen>
  );
}
