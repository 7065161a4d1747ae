import { type ReactNode, useState } from 'react';
import type { TypedSettings } from '../../../src-shared/api/hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { HostEntry, HostField } from '../../../src-shared/model/hosts/host-list.ts';
import { call } from '../../platform/api.ts';
import { useKept } from '../../state/kept.ts';
import { TextField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { discard } from './entries.ts';
import { settingGroups, settingLooks, textOf, titleOf } from './settings.ts';

interface SettingsProps {
  list: string;
  hosts: readonly HostEntry[];
  onClose: () => void;
}

/** Gives many hosts the same settings. A field that is not touched stays as each host has it. */
export function SettingsDialog({ list, hosts, onClose }: SettingsProps): ReactNode {
  const names = hosts.map(({ name }) => name);
  const [typed, setTyped] = useKept<TypedSettings>(`settings of ${JSON.stringify([list, names])}`, {});
  const [refused, setRefused] = useState<TypedSettings>({});

  async function apply(): Promise<void> {
    const errors = await call('hosts.set', { name: list, hosts: names, settings: typed });
    setRefused(errors);
    if (Object.keys(errors).length > 0) return;
    discard((entry) => entry.list === list && entry.setting in typed && names.includes(entry.host));
    setTyped(undefined);
    onClose();
  }

  const control = (field: HostField, unset: string): ReactNode => {
    const [first = '', other] = new Set(hosts.map((host) => textOf(host, field)));
    const differs = other !== undefined;
    return (
      <TextField
        key={field}
        label={titleOf(field)}
        hint={differs && typed[field] === '' ? 'Will be cleared on all of them' : settingLooks[field].hint}
        error={refused[field]}
        placeholder={differs && typed[field] === undefined ? 'differs, and is kept' : unset}
        value={typed[field] ?? (differs ? '' : first)}
        onChange={(text) => {
          setTyped({ ...typed, [field]: text });
          setRefused({ ...refused, [field]: undefined });
        }}
      />
    );
  };
  return (
    <FormDialog
      wide
      title={`Settings of ${hosts.length === 1 ? hosts[0]?.name : counted(hosts.length, 'host')}`}
      action="Apply"
      isReady={Object.keys(typed).length > 0}
      onSubmit={apply}
      onCancel={() => setTyped(undefined)}
      onClose={onClose}
    >
      {Object.values(settingGroups).map(({ title, fields, unset }) => (
        <section key={title} className="setting-group" aria-label={title}>
          <h3 className="caption">{title}</h3>
          {fields.map((field) => control(field, settingLooks[field].unset ?? unset))}
        </section>
      ))}
    </FormDialog>
  );
}
