import type { ResultOf } from '../../../src-shared/api/api.ts';
import { type ExportChoice, listedId, RecordActions, WHOLE_RECORD } from '../../parts/records/record-actions.tsx';
import { StandingBadge } from '../../parts/runs/badges.tsx';
import './fabric.css';
import { type ReactNode } from 'react';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { MemoryName } from '../../../src-shared/model/buffer-settings.ts';
import { localTime } from '../../../src-shared/presentation/run-facts.ts';
import { memoryOptions } from '../../parts/experiment/memory-names.ts';
import { TargetPicker } from '../../parts/hosts/target-picker.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { useKept } from '../../state/kept.ts';
import { hrefTo, navigate, useRoute } from '../../state/router.ts';
import { chooseTarget, useClusterTarget } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { Select } from '../../ui/fields.tsx';
import { Panel, Screen } from '../../ui/layout.tsx';
import { ProblemList } from '../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { CheckView } from './check-view.tsx';

const extents = [
  { value: 'all', label: 'All pairs' },
  { value: 'quick', label: 'Quick' },
] as const;
const ratios = [
  { value: '', label: 'Not stated' },
  ...['1', '2', '3', '4', '8'].map((value) => ({ value, label: `${value}:1` })),
];
const times = ['0.2', '1', '5', '20'].map((value) => ({ value, label: `${value} s` }));

function Starter({ isRunning }: { isRunning: boolean }): ReactNode {
  const target = useClusterTarget();
  const [extent, setExtent] = useKept<'all' | 'quick'>('fabric extent', 'all');
  const [seconds, setSeconds] = useKept('fabric seconds', '1');
  const [ratio, setRatio] = useKept('fabric ratio', '');
  const [memory, setMemory] = useKept<MemoryName>('fabric memory', 'host');
  const start = async (): Promise<void> => {
    const id = await call('fabric.start', {
      target,
      quick: extent === 'quick',
      timeNs: Number(seconds) * NS_PER_SECOND,
      oversubscription: Number(ratio) || undefined,
      buffers: memory === 'host' ? undefined : { memory },
    });
    chooseTarget(target);
    navigate('fabric', { path: [id] });
  };
  return (
    <Panel title="New check" className="fabric-starter">
      <TargetPicker value={target} onChange={chooseTarget} disabled={isRunning} />
      <div className="row">
        <Select label="Pairs" options={extents} value={extent} onChange={setExtent} disabled={isRunning} />
        <Select label="Time each way" options={times} value={seconds} onChange={setSeconds} disabled={isRunning} />
      </div>
      <Select label="Oversubscription" options={ratios} value={ratio} onChange={setRatio} disabled={isRunning} />
      <Select label="Buffers" options={memoryOptions} value={memory} onChange={setMemory} disabled={isRunning} />
      {isRunning ? (
        <Button variant="danger" icon="stop" onClick={() => attempt(() => call('fabric.stop'))}>
          Stop
        </Button>
      ) : (
        <Button variant="primary" icon="play" onClick={() => attempt(start)}>
          Check the fabric
        </Button>
      )}
    </Panel>
  );
}

function PastCheck({
  heading,
  isShown,
}: {
  heading: ResultOf<'fabric.list'>['checks'][number];
  isShown: boolean;
}): ReactNode {
  const { id, startedAt, target, hostCount, quick, standing } = heading;
  const details = [localTime(startedAt).slice(0, -3), hostCount > 1 && counted(hostCount, 'host'), quick && 'quick'];
  return (
    <a className="fabric-past" href={hrefTo('fabric', { path: [id] })} aria-current={isShown ? 'page' : undefined}>
      <span className="row">
        <strong className="grow truncate">
          {heading.originalName === undefined ? (target === 'local' ? 'This computer' : target) : heading.name}
        </strong>
        <StandingBadge standing={standing} />
      </span>
      <span className="muted">{details.filter(Boolean).join(' · ')}</span>
    </a>
  );
}

const MOST_LATEST = 5;

const allChecks = (
  <Button variant="quiet" onClick={() => navigate('results', { query: { kind: 'fabric' } })}>
    All results
  </Button>
);

const exportChoices: ExportChoice[] = [
  { format: 'html', label: 'HTML report', note: 'One page with the suspects and heat maps, to send' },
  { format: 'csv', label: 'CSV', note: 'A row for each path' },
  WHOLE_RECORD,
  { format: 'json', label: 'JSON: results', note: 'Members, paths and the verdict' },
];

function GivenName({ id }: { id: string }): ReactNode {
  const check = useQuery('fabric.open', { id }).value?.check;
  return check?.name !== undefined && <span className="muted truncate">{check.name}</span>;
}

function Actions({ id }: { id: string }): ReactNode {
  const check = useQuery('fabric.open', { id }).value?.check;
  if (!check || check.state === 'running') return null;
  const listed = listedId(id, check);
  return (
    <>
      <Button icon="compare" onClick={() => navigate('results', { query: { with: listed, kind: 'fabric' } })}>
        Compare
      </Button>
      <RecordActions id={listed} exports={exportChoices} />
    </>
  );
}

export default function FabricScreen(): ReactNode {
  const history = useQuery('fabric.list');
  const routedId = useRoute(({ path }) => path[0]);
  const id = routedId ?? history.value?.runningId ?? history.value?.checks[0]?.id;
  return (
    <Screen title="Fabric" detail={id && <GivenName id={id} />} actions={id && <Actions key={id} id={id} />} flush>
      <Loaded query={history}>
        {({ checks, unreadable, runningId }) => (
          <div className="fabric">
            <div className="stack">
              <Starter isRunning={runningId !== null} />
              <Panel title="Latest checks" actions={allChecks} className="grow" flush>
                <nav aria-label="Latest checks">
                  {checks.slice(0, MOST_LATEST).map((heading) => (
                    <PastCheck key={heading.id} heading={heading} isShown={heading.id === id} />
                  ))}
                  {checks.length === 0 && <p className="muted">None yet.</p>}
                  <ProblemList problems={unreadable} tone="warning" />
                </nav>
              </Panel>
            </div>
            {id ? (
              <CheckView key={id} id={id} />
            ) : (
              <EmptyState icon="fabric" title="Which host or link is the slow one?">
                A check tests each port, each host and the uplinks under load, retests what stands out, and names the
                suspects.
              </EmptyState>
            )}
          </div>
        )}
      </Loaded>
    </Screen>
  );
}
