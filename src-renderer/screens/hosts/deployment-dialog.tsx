import { type ReactNode, useState } from 'react';
import type { DeploymentSettings } from '../../../src-shared/api/hosts.ts';
import { call } from '../../platform/api.ts';
import { useKept } from '../../state/kept.ts';
import { Button } from '../../ui/button.tsx';
import { type Option, Select, TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { announce, attempt } from '../../ui/toasts.tsx';

const clients: Option<DeploymentSettings['sshClient']>[] = [
  { value: 'auto', label: 'Automatic' },
  { value: 'builtin', label: 'Built in' },
  { value: 'system', label: "The system's ssh" },
];

function DeploymentDialog({ saved, onClose }: { saved: DeploymentSettings; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useKept<Partial<DeploymentSettings>>('deployment', {});
  const settings = { ...saved, ...typed };
  const bound = (name: keyof DeploymentSettings) => ({
    value: settings[name] ?? '',
    onChange: (value: string) => setTyped({ ...typed, [name]: value }),
  });
  async function save(): Promise<void> {
    // Another tab may have changed the rest since this opened.
    await call('hosts.setDeployment', { ...(await call('hosts.deployment')), ...typed });
    setTyped(undefined);
    announce('The next check or run uses these settings.');
    onClose();
  }
  return (
    <FormDialog
      title="Deployment, for every list"
      action="Save"
      isReady
      onSubmit={save}
      onCancel={() => setTyped(undefined)}
      onClose={onClose}
    >
      <TextField
        label="Folder on the hosts"
        placeholder="~/.cache"
        hint="The agent goes into a folder of its own there. Programs must be allowed to run from it."
        {...bound('remoteDir')}
      />
      <TextField
        label="Node runtime"
        placeholder="Automatic"
        hint="For hosts without Node: a Linux binary or archive of it, on the computer that runs VerbsLab."
        {...bound('nodeRuntime')}
      />
      <TextField
        label="Known hosts file"
        placeholder="~/.ssh/known_hosts"
        hint="Where host keys are looked up, and new ones kept."
        {...bound('knownHosts')}
      />
      <Select
        label="SSH client"
        hint="Automatic takes the system's ssh for certificates, hardware keys, Kerberos and a ControlMaster."
        options={clients}
        value={settings.sshClient}
        onChange={(sshClient) => setTyped({ ...typed, sshClient })}
      />
      <TextField
        label="Grace"
        placeholder="60s"
        hint="How long a run goes on while a host's management network, or this computer, is silent."
        {...bound('grace')}
      />
    </FormDialog>
  );
}

export function DeploymentButton(): ReactNode {
  const [saved, setSaved] = useState<DeploymentSettings>();
  return (
    <>
      <Button
        variant="quiet"
        icon="sliders"
        onClick={() => attempt(async () => setSaved(await call('hosts.deployment')))}
      >
        Deployment…
      </Button>
      {saved && <DeploymentDialog saved={saved} onClose={() => setSaved(undefined)} />}
    </>
  );
}
