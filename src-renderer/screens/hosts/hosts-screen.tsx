import { useQuery } from '../../platform/hooks.ts';
import './hosts.css';
import type { ReactNode } from 'react';
import { formatCount } from '../../../src-shared/common/units.ts';
import type { HostListSummary } from '../../../src-shared/model/hosts/host-list.ts';
import { hrefTo, setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Screen } from '../../ui/layout.tsx';
import { Badge } from '../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { CheckControls } from './check-controls.tsx';
import { DeploymentButton } from './deployment-dialog.tsx';
import { ImportDialog } from './import-dialog.tsx';
import { ListView } from './list-view.tsx';
import { VisitView } from './visit-view.tsx';

const startList = (): void => setQuery({ add: '1' });

function ThisComputer(): ReactNode {
  const visit = useQuery('hosts.visit', { list: null });
  return (
    <Screen
      flush
      title="This computer"
      actions={<CheckControls list={null} visit={visit.value} automatic="Its RDMA adapters" />}
    >
      <Loaded query={visit}>
        {(value) =>
          value ? (
            <VisitView list={null} visit={value} />
          ) : (
            <EmptyState icon="system" title="Not checked yet">
              A check shows the adapters, ports and limits of the computer that VerbsLab runs on. It sends no traffic.
              Runs here use tcp, which is not RDMA, unless you choose an adapter.
            </EmptyState>
          )
        }
      </Loaded>
    </Screen>
  );
}

function NoLists(): ReactNode {
  const add = (
    <Button variant="primary" icon="add" onClick={startList}>
      Add hosts…
    </Button>
  );
  return (
    <Screen title="Your hosts">
      <EmptyState icon="hosts" title="No host lists yet" actions={add}>
        Paste names or a range such as <code>ops@gpu[01-16]</code>, or import a file. A host needs only SSH and its RDMA
        stack: no root, and nothing installed by hand.
      </EmptyState>
    </Screen>
  );
}

/** `current` is null for this computer. */
function Places({
  lists,
  current,
}: {
  lists: readonly HostListSummary[];
  current: string | null | undefined;
}): ReactNode {
  const mark = (place: string | null) => (place === current ? 'true' : undefined);
  return (
    <nav className="places" aria-label="Host lists">
      <header className="row">
        <h2 className="grow">Hosts</h2>
        <Button icon="add" onClick={startList}>
          New list
        </Button>
      </header>
      <div>
        <a href={hrefTo('hosts', { query: { local: '1' } })} aria-current={mark(null)}>
          <Icon name="system" />
          This computer
        </a>
        {lists.length > 0 && <h3 className="caption">Saved lists</h3>}
        {lists.map(({ name, hostCount }) => (
          <a key={name} href={hrefTo('hosts', { path: [name] })} aria-current={mark(name)} title={name}>
            {hostCount !== undefined && <Icon name="hosts" />}
            <span className="grow truncate">{name}</span>
            {hostCount === undefined ? (
              <Badge tone="bad">Unreadable</Badge>
            ) : (
              <span className="muted">{formatCount(hostCount)}</span>
            )}
          </a>
        ))}
      </div>
      <footer>
        <DeploymentButton />
      </footer>
    </nav>
  );
}

function unusedName(lists: readonly HostListSummary[]): string {
  const names = ['lab', ...lists.map((_, index) => `lab-${index + 2}`)];
  return names.find((name) => !lists.some((list) => list.name.toLowerCase() === name)) ?? '';
}

export default function HostsScreen(): ReactNode {
  const { path, query } = useRoute();
  return (
    <Loaded query={useQuery('hosts.lists')}>
      {(lists) => {
        const current = path[0] ?? (query.local ? null : lists[0]?.name);
        return (
          <div className="hosts">
            <Places lists={lists} current={current} />
            {current === undefined ? (
              <NoLists />
            ) : current === null ? (
              <ThisComputer />
            ) : (
              <ListView key={current} list={current} />
            )}
            {query.add && (
              <ImportDialog
                into={query.add === 'here' ? (current ?? undefined) : undefined}
                suggestedName={unusedName(lists)}
                onClose={() => setQuery({ add: undefined })}
              />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
