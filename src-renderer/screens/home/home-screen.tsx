import './home.css';
import { type ReactNode, useState } from 'react';
import type { ListedRecord } from '../../../src-shared/api/records.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { historyRows } from '../../parts/records/history-rows.ts';
import { RecordTable } from '../../parts/records/record-table.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { useLive } from '../../state/live-store.ts';
import { hrefTo, navigate } from '../../state/router.ts';
import { showSetUp, startRun, useSetUp } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { Icon, type IconName } from '../../ui/icon.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { Notice, ProblemList } from '../../ui/notice.tsx';
import { Loading } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';

const MOST_RECENT = 10;

async function runQuickStart(): Promise<void> {
  const [example] = (await call('experiments.library')).examples;
  if (!example) throw inputError('The examples are missing from this copy of VerbsLab.', 'Install it again.');
  await startRun({ name: example.name, text: example.text, target: { kind: 'local' }, tags: [] });
}

function Way({
  icon,
  title,
  action,
  children,
}: {
  icon: IconName;
  title: string;
  action: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="way" aria-label={title}>
      <h3 className="row">
        <Icon name={icon} size={18} />
        {title}
      </h3>
      <p className="muted">{children}</p>
      {action}
    </section>
  );
}

function Questions(): ReactNode {
  const testPath = (): void => showSetUp(useSetUp.getState().test === 'experiment' ? { test: 'bw' } : {});
  return (
    <div className="ways">
      <Way icon="pulse" title="How fast is it?" action={<Button onClick={testPath}>Test a path</Button>}>
        Bandwidth, latency or a collective between hosts, at one size or many.
      </Way>
      <Way
        icon="fabric"
        title="Which link is slow?"
        action={<Button onClick={() => navigate('fabric')}>Check the fabric</Button>}
      >
        Every port, host and uplink under load, with the suspects named.
      </Way>
      <Way
        icon="good"
        title="Can I sign for it?"
        action={<Button onClick={() => navigate('accept')}>Accept hosts</Button>}
      >
        Each adapter against a spec, and a sheet to sign.
      </Way>
      <Way
        icon="experiment"
        title="And with my traffic?"
        action={<Button onClick={() => navigate('experiment')}>Design an experiment</Button>}
      >
        Your own patterns, operations, sizes and pace.
      </Way>
    </div>
  );
}

function FirstSteps({ isFirstStart }: { isFirstStart: boolean }): ReactNode {
  const [isStarting, setIsStarting] = useState(false);
  const isRunning = useLive(({ run }) => run?.outcome === 'running');
  const hasFollowers = useQuery('app.canRunFollowers').value ?? true;
  const start = (): void => {
    setIsStarting(true);
    attempt(() => runQuickStart().finally(() => setIsStarting(false)));
  };
  return (
    <div className="ways first-steps">
      <Way
        icon="system"
        title="Try it on this computer"
        action={
          <Button
            variant={isFirstStart && hasFollowers ? 'primary' : 'plain'}
            icon="play"
            large={isFirstStart}
            disabled={isStarting || isRunning || !hasFollowers}
            onClick={start}
          >
            Run the quick start
          </Button>
        }
      >
        {hasFollowers
          ? 'Two followers exchange WRITEs, READs and SENDs for five seconds. It needs no adapter: it runs on tcp, which is not RDMA.'
          : 'Followers need Linux, so they cannot run on this computer. Add a Linux host instead: any that SSH reaches will do, even with no adapter.'}
      </Way>
      <Way
        icon="hosts"
        title="Test your cluster"
        action={
          <Button
            variant={isFirstStart && !hasFollowers ? 'primary' : 'plain'}
            icon="add"
            large={isFirstStart}
            onClick={() => navigate('hosts', { query: { add: '1' } })}
          >
            Add hosts
          </Button>
        }
      >
        Paste host names, or import a list. If SSH reaches them, VerbsLab deploys its agent and finds their adapters.
      </Way>
    </div>
  );
}

function Recent({ records }: { records: readonly ListedRecord[] }): ReactNode {
  const all = (
    <a className="all-runs" href={hrefTo('results')}>
      All results
    </a>
  );
  return (
    <Panel title="Recent results" actions={all} flush>
      <RecordTable label="Recent results" rows={historyRows(records, ({ isFile }) => !isFile).slice(0, MOST_RECENT)} />
    </Panel>
  );
}

export default function HomeScreen(): ReactNode {
  const { value: history, problems } = useQuery('records.list');
  const hasLists = useQuery('hosts.lists').value?.length !== 0;
  const runningName = useLive(({ run }) => (run?.outcome === 'running' ? run.name : undefined));
  const watch = (
    <Button variant="quiet" icon="pulse" onClick={() => navigate('run')}>
      Watch it
    </Button>
  );
  return (
    <Screen title="Home">
      <ProblemList problems={problems} />
      {runningName !== undefined && (
        <Notice actions={watch}>
          <strong>{runningName}</strong> is running.
        </Notice>
      )}
      {!history && problems.length === 0 ? (
        <Loading />
      ) : history?.records.length ? (
        <>
          <Questions />
          {!hasLists && <FirstSteps isFirstStart={false} />}
          <Recent records={history.records} />
        </>
      ) : (
        <div className="welcome">
          <span className="welcome-mark">
            <Icon name="mark" size={38} />
          </span>
          <h2>Welcome to VerbsLab</h2>
          <p className="muted">Measure an RDMA fabric, find what is slow in it, and sign for it.</p>
          <FirstSteps isFirstStart />
          <Questions />
        </div>
      )}
    </Screen>
  );
}
