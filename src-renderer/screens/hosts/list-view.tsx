import { type ReactNode, useState } from 'react';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { copyKept } from '../../state/kept.ts';
import { navigate, setQuery, useRoute } from '../../state/router.ts';
import { chooseTarget, useSetUp } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { confirmed } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Screen } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { CheckControls, deviceKey } from './check-controls.tsx';
import { discard, move } from './entries.ts';
import { SettingsTab } from './settings-tab.tsx';
import { changeTicks, useTicks } from './ticks.ts';
import { VisitView } from './visit-view.tsx';

const tabs = [
  { value: 'settings', label: 'Settings' },
  { value: 'state', label: 'State and diagnosis' },
] as const;

type Naming = 'Rename' | 'Duplicate';

function NameDialog({ list, action, onClose }: { list: string; action: Naming; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState(action === 'Rename' ? list : `${list} copy`);
  const to = typed.trim();
  const ticks = useTicks(list);
  async function duplicate(): Promise<void> {
    await call('hosts.duplicate', { name: list, to });
    copyKept(deviceKey(list), deviceKey(to));
    navigate('hosts', { path: [to] });
  }
  async function rename(): Promise<void> {
    await call('hosts.rename', { name: list, to });
    copyKept(deviceKey(list), deviceKey(to));
    move((entry) => entry.list === list, { list: to });
    changeTicks(to, () => ticks);
    changeTicks(list, () => []);
    const { target } = useSetUp.getState();
    if (target.kind === 'list' && target.name === list) chooseTarget({ ...target, name: to });
    navigate('hosts', { path: [to], replace: true });
  }
  return (
    <FormDialog
      title={`${action} ${list}`}
      action={action}
      isReady={to !== '' && to !== list}
      onSubmit={action === 'Rename' ? rename : duplicate}
      onClose={onClose}
    >
      <TextField label="Name of the list" value={typed} onChange={setTyped} onFocus={({ target }) => target.select()} />
    </FormDialog>
  );
}

function TakenOut({ list }: { list: string }): ReactNode {
  const names = useQuery('hosts.takenOut', { name: list }).value ?? [];
  if (names.length === 0) return null;
  const undo = <Button onClick={() => attempt(() => call('hosts.putBack', { name: list }))}>Undo</Button>;
  return (
    <div className="refused">
      <Notice actions={undo}>Took out {listSome(names)}.</Notice>
    </div>
  );
}

async function remove(list: string): Promise<void> {
  const message = 'The list and its settings are deleted. The hosts, and the runs made on them, stay as they are.';
  if (!(await confirmed({ title: `Delete the list ${list}?`, message, action: 'Delete' }))) return;
  await call('hosts.remove', { name: list });
  discard((entry) => entry.list === list);
  changeTicks(list, () => []);
  navigate('hosts', { replace: true });
}

async function clean(list: string): Promise<void> {
  const message = "VerbsLab's folder is removed from each host. The next check or run uploads it again.";
  if (!(await confirmed({ title: `Clean the hosts of ${list}?`, message, action: 'Clean' }))) return;
  await call('hosts.clean', { name: list });
  setQuery({ tab: 'state' });
}

export function ListView({ list }: { list: string }): ReactNode {
  const hosts = useQuery('hosts.list', { name: list });
  const visit = useQuery('hosts.visit', { list });
  const tab = useRoute(({ query }) => (query.tab === 'state' ? 'state' : 'settings'));
  const [naming, setNaming] = useState<Naming>();
  const hasHosts = (hosts.value?.length ?? 0) > 0;
  const addButton = (
    <Button icon="add" onClick={() => setQuery({ add: 'here' })}>
      Add hosts…
    </Button>
  );
  const detail = (
    <>
      {hosts.value && <span className="muted">{counted(hosts.value.length, 'host')}</span>}
      <Button
        variant="quiet"
        icon="edit"
        label="Rename the list"
        disabled={!hosts.value}
        onClick={() => setNaming('Rename')}
      />
      <Button
        variant="quiet"
        icon="copy"
        label="Duplicate the list"
        disabled={!hosts.value}
        onClick={() => setNaming('Duplicate')}
      />
      <Button variant="quiet" icon="trash" label="Delete the list" onClick={() => attempt(() => remove(list))} />
    </>
  );
  const actions = (
    <CheckControls
      list={list}
      visit={visit.value}
      automatic="Each host's device"
      disabled={!hasHosts}
      onStart={() => setQuery({ tab: 'state' })}
    />
  );
  const cleanButton = (
    <Button
      variant="quiet"
      icon="trash"
      disabled={visit.value?.state === 'running'}
      onClick={() => attempt(() => clean(list))}
    >
      Clean hosts…
    </Button>
  );
  const state = (
    <Loaded query={visit}>
      {(value) =>
        value ? (
          <VisitView key={value.startedAtMs} list={list} visit={value} />
        ) : (
          <EmptyState icon="pulse" title="Not checked yet">
            Check hosts logs in to each host, starts the agent and reads its adapters. It sends no traffic.
          </EmptyState>
        )
      }
    </Loaded>
  );
  return (
    <Screen flush title={list} detail={detail} actions={actions}>
      <Loaded query={hosts}>
        {(value) =>
          hasHosts ? (
            <Tabs
              label="Views of the list"
              tabs={tabs}
              value={tab}
              onChange={(next) => setQuery({ tab: next })}
              actions={
                <>
                  {cleanButton}
                  {addButton}
                </>
              }
            >
              {tab === 'settings' ? <SettingsTab list={list} hosts={value} /> : state}
            </Tabs>
          ) : (
            <EmptyState icon="hosts" title="This list has no hosts" actions={addButton} />
          )
        }
      </Loaded>
      <TakenOut list={list} />
      {naming && <NameDialog list={list} action={naming} onClose={() => setNaming(undefined)} />}
    </Screen>
  );
}
