import { type ReactNode, useState } from 'react';
import { counted } from '../../../src-shared/common/units.ts';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { navigate, setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { confirmed } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Screen } from '../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { CheckControls } from './check-controls.tsx';
import { discard, move } from './entries.ts';
import { SettingsTab } from './settings-tab.tsx';
import { VisitView } from './visit-view.tsx';

const tabs = [
  { value: 'settings', label: 'Settings' },
  { value: 'state', label: 'State and diagnosis' },
] as const;

function RenameDialog({ list, onClose }: { list: string; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState(list);
  const to = typed.trim();
  async function rename(): Promise<void> {
    await call('hosts.rename', { name: list, to });
    move((entry) => entry.list === list, { list: to });
    navigate('hosts', { path: [to], replace: true });
  }
  return (
    <FormDialog
      title={`Rename ${list}`}
      action="Rename"
      isReady={to !== '' && to !== list}
      onSubmit={rename}
      onClose={onClose}
    >
      <TextField label="Name of the list" value={typed} onChange={setTyped} onFocus={({ target }) => target.select()} />
    </FormDialog>
  );
}

async function remove(list: string): Promise<void> {
  const message = 'The list and its settings are deleted. The hosts, and the runs made on them, stay as they are.';
  if (!(await confirmed({ title: `Delete the list ${list}?`, message, action: 'Delete' }))) return;
  await call('hosts.remove', { name: list });
  discard((entry) => entry.list === list);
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
  const [isRenaming, setRenaming] = useState(false);
  const hasHosts = (hosts.value?.length ?? 0) > 0;
  const addButton = (
    <Button icon="add" onClick={() => setQuery({ add: 'here' })}>
      Add hosts…
    </Button>
  );
  const detail = (
    <>
      {hosts.value && <span className="muted truncate">{counted(hosts.value.length, 'host')}</span>}
      <Button
        variant="quiet"
        icon="edit"
        label="Rename the list"
        disabled={!hosts.value}
        onClick={() => setRenaming(true)}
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
      {isRenaming && <RenameDialog list={list} onClose={() => setRenaming(false)} />}
    </Screen>
  );
}
