import './target-picker.css';
import { type ReactNode, useState } from 'react';
import type { RunTarget, StudyTarget } from '../../../src-shared/api/hosts.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { ALL_DEVICES, COMPUTE_RAILS, type HostField, hostFields } from '../../../src-shared/model/hosts/host-list.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { useQuery } from '../../platform/hooks.ts';
import { targetAt } from '../../state/set-up-store.ts';
import { Button } from '../../ui/button.tsx';
import { type Option, Select, TextField } from '../../ui/fields.tsx';
import { Notice } from '../../ui/notice.tsx';

interface PickerProps<Chosen> {
  value: Chosen;
  onChange: (target: NoInfer<Chosen> | RunTarget) => void;
  disabled?: boolean;
  /** For a toolbar. */
  hideLabels?: boolean;
}

const LOCAL = '';
/** No list's name has a line break. */
const RECORDED = '\nrecorded';
const USUAL_ADAPTER = 'mlx5_0';

type DeviceKind = 'automatic' | typeof COMPUTE_RAILS | typeof ALL_DEVICES | typeof TCP_DEVICE | 'named';

/** `automatic` names what having no device stands for. */
export function DevicePicker<Chosen extends StudyTarget>({
  value,
  onChange,
  disabled,
  hideLabels,
  automatic,
}: PickerProps<Chosen> & { automatic: string }): ReactNode {
  const device = value.fabric?.device;
  // Else the field would vanish under a name that begins with "all" or "tcp".
  const [typed, setTyped] = useState<string>();
  const isNamed =
    device !== undefined && (device === typed || ![COMPUTE_RAILS, ALL_DEVICES, TCP_DEVICE].includes(device));
  const options: Option<DeviceKind>[] = [
    { value: 'automatic', label: automatic },
    { value: COMPUTE_RAILS, label: 'Compute rails' },
    { value: ALL_DEVICES, label: 'All adapters' },
    { value: TCP_DEVICE, label: 'tcp (not RDMA)' },
    { value: 'named', label: 'Adapters, by name' },
  ];
  const choose = (name: string | undefined, isTyped: boolean): void => {
    setTyped(isTyped ? name : undefined);
    onChange({ ...value, fabric: { ...value.fabric, device: name } });
  };
  return (
    <>
      <Select<DeviceKind>
        label="Device"
        hideLabel={hideLabels}
        disabled={disabled}
        options={options}
        value={isNamed ? 'named' : ((device as DeviceKind | undefined) ?? 'automatic')}
        onChange={(kind) => choose(kind === 'automatic' ? undefined : kind === 'named' ? USUAL_ADAPTER : kind, false)}
      />
      {isNamed && (
        <TextField
          label="Adapter"
          hideLabel={hideLabels}
          disabled={disabled}
          placeholder="mlx5_[0-7] or ^mlx5_8"
          value={device}
          onChange={(name) => choose(name.trim(), true)}
        />
      )}
    </>
  );
}

/** What else an earlier run has brought along. It changes the result, so it is never out of sight. */
function Extras<Chosen extends StudyTarget>({ value, onChange, disabled }: PickerProps<Chosen>): ReactNode {
  const { device, ...settings } = value.fabric ?? {};
  const { exclude = [], skipFailedHosts = false } = value.kind === 'local' ? {} : value;
  const given = Object.entries(settings).map(([field, set]) => `${hostFields[field as HostField].title} ${set}`);
  const sentences = [
    value.kind === 'local' && value.followers && `With ${value.followers} followers.`,
    exclude.length > 0 && `Without ${listSome(exclude)}.`,
    skipFailedHosts && 'Hosts that fail are left out.',
    given.length > 0 && `With ${given.join(', ')}.`,
  ].filter(Boolean);
  if (sentences.length === 0) return null;
  const plain = { ...value, exclude: undefined, skipFailedHosts: undefined, followers: undefined, fabric: { device } };
  // An earlier run's hosts come with its settings, which only other hosts are free of.
  const clear = value.kind !== 'record' && (
    <Button disabled={disabled} onClick={() => onChange(plain)}>
      Clear
    </Button>
  );
  return (
    <Notice tone="warning" actions={clear}>
      {sentences.join(' ')}
    </Notice>
  );
}

const automaticAt = { local: 'Automatic: tcp (not RDMA)', list: 'Automatic', record: 'As in the earlier run' };

/** Where followers run, and on which device. */
export function TargetPicker<Chosen extends StudyTarget>(
  props: PickerProps<Chosen> & { automatic?: string },
): ReactNode {
  const { value, onChange, disabled, hideLabels } = props;
  const { value: lists, problems } = useQuery('hosts.lists');
  const hasFollowers = useQuery('app.canRunFollowers').value ?? true;
  const chosen = value.kind === 'list' ? value.name : value.kind === 'record' ? RECORDED : LOCAL;
  const options: Option<string>[] = [
    ...(value.kind === 'record' ? [{ value: RECORDED, label: 'The hosts of the earlier run' }] : []),
    { value: LOCAL, label: hasFollowers ? 'This computer' : 'This computer (needs Linux)', disabled: !hasFollowers },
    ...(lists ?? []).map(({ name, hostCount }) => ({
      value: name,
      label: `${name} (${hostCount === undefined ? 'unreadable' : counted(hostCount, 'host')})`,
      disabled: !hostCount,
    })),
  ];
  const isMissing = !options.some((option) => option.value === chosen);
  return (
    <div className="target-picker">
      <Select
        label="Hosts"
        hideLabel={hideLabels}
        disabled={disabled}
        hint={value.kind === 'record' ? `As ${value.id} kept them. No saved list has the same.` : undefined}
        error={problems[0]?.message ?? (lists && isMissing ? 'There is no saved list of that name.' : undefined)}
        options={isMissing ? [...options, { value: chosen, label: chosen, disabled: true }] : options}
        value={chosen}
        onChange={(name) => onChange(targetAt(name === LOCAL ? null : name, value.fabric?.device))}
      />
      <DevicePicker {...props} automatic={(value.kind === 'list' && props.automatic) || automaticAt[value.kind]} />
      <Extras {...props} />
    </div>
  );
}
