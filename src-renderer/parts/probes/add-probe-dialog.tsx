import { type ReactNode, useId, useState } from 'react';
import { interfaceCounters, metricOf, namedMetrics, unitOf } from '../../../src-shared/model/probes/metrics.ts';
import { aggregations } from '../../../src-shared/model/probes/probes.ts';
import { inputError, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { call, pickFile } from '../../platform/api.ts';
import { useKept } from '../../state/kept.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Checkbox, Select, TextField } from '../../ui/fields.tsx';
import { ProblemList } from '../../ui/notice.tsx';

const BLANK = {
  name: '',
  metric: '',
  hosts: '',
  when: 'period',
  seconds: '1',
  cause: '',
  counter: 'RATE',
  weight: '',
  above: '',
  below: '',
  changed: false,
  aggregation: 'NONE',
};

type Form = typeof BLANK;

const optionsOf = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));
const whens = optionsOf({
  period: 'Every period',
  once: 'Once',
  collect: 'When the traffic has ended',
  onProduced: 'When a probe has a value',
  onForwarded: "When a value passes a probe's filter",
});
const counterValues = optionsOf({ RATE: 'Its rate', RISE: 'Its rise from now', RAW: 'The count itself' });
const overHosts = aggregations.map((one) => ({
  value: one.toUpperCase(),
  label: one === 'none' ? 'each host apart' : one,
}));

function numberIn(text: string, label: string): number | undefined {
  if (text.trim() === '') return undefined;
  if (!Number.isFinite(Number(text))) throw inputError(`${label} must be a number.`);
  return Number(text);
}

function triggerOf({ when, seconds, cause }: Form): object {
  if (when === 'period') return { period: `${(numberIn(seconds, 'The period') ?? 0).toFixed(3)}s` };
  if (when === 'once') return { once: true };
  return when === 'collect' ? { phase: 'COLLECT' } : { [when]: cause };
}

/** The form as a probe file, which main checks like any other. */
function fileOf(form: Form, isCounter: boolean): string {
  const { name, metric, hosts, counter, weight, above, below, changed, aggregation } = form;
  const probe = {
    name,
    metric: metric.trim(),
    hosts: hosts.trim() ? [hosts] : [],
    trigger: [triggerOf(form)],
    counter: isCounter ? counter : undefined,
    ewmaWeight: numberIn(weight, 'The weight'),
    filter: { above: numberIn(above, 'Only above'), below: numberIn(below, 'Only below'), changed },
    aggregation,
  };
  return JSON.stringify({ probes: [probe] });
}

function unusedName(metric: string, taken: readonly string[]): string {
  const stem =
    metric
      .trim()
      .replace(/[^\w.-]/g, '_')
      .slice(0, 60) || 'probe';
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
  return name;
}

interface AddProbeProps {
  id: string;
  running: readonly string[];
  /** Also the names of those that were removed. */
  taken: readonly string[];
  onClose: () => void;
}

export function AddProbeDialog({ id, running, taken, onClose }: AddProbeProps): ReactNode {
  const listId = useId();
  const [typed, setForm] = useKept(`new probe of ${id}`, BLANK);
  // The probe that was chosen may have been removed since.
  const form = { ...typed, cause: running.includes(typed.cause) ? typed.cause : (running[0] ?? '') };
  const forgetAndClose = (): void => {
    setForm(undefined);
    onClose();
  };
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  const bound = (key: Exclude<keyof Form, 'changed'>) => ({
    value: form[key],
    onChange: (value: string) => setForm({ ...form, [key]: value }),
  });
  const metric = metricOf(form.metric.trim());
  const isCounter = metric?.nature === 'counter';
  const unit =
    metric && unitOf({ metric: form.metric.trim(), counter: isCounter && form.counter === 'RATE' ? 'rate' : null });
  const suggestedName = unusedName(form.metric, taken);
  const submit = (work: () => Promise<unknown>): void =>
    void work().catch((error: unknown) => setProblems(problemsOf(error)));
  const add = async (): Promise<void> => {
    await call('probes.add', { id, text: fileOf({ ...form, name: form.name.trim() || suggestedName }, isCounter) });
    forgetAndClose();
  };
  const addFile = async (): Promise<void> => {
    const file = await pickFile({ title: 'Add probes from a file', extensions: ['textpb', 'json'] });
    if (!file) return;
    await call('probes.addFile', { id, file });
    onClose();
  };
  const actions = (
    <>
      <Button icon="open" onClick={() => submit(addFile)}>
        From a file…
      </Button>
      <span className="grow" />
      <Button onClick={forgetAndClose}>Cancel</Button>
      <Button type="submit" variant="primary">
        Add
      </Button>
    </>
  );
  return (
    <Dialog title="Add a probe" onClose={onClose} onSubmit={() => submit(add)} actions={actions}>
      <div className="probe-form">
        <TextField label="Metric" list={listId} placeholder="cpu.busy, hw.NAME, port.NAME…" {...bound('metric')} />
        <TextField label="Name" placeholder={suggestedName} {...bound('name')} />
        <TextField label="Hosts" placeholder="all, or 0-3,7, or gpu[01-04]" {...bound('hosts')} />
        <Select label="Over hosts" options={overHosts} {...bound('aggregation')} />
        <Select label="When" options={whens} {...bound('when')} />
        {form.when === 'period' && <TextField label="Period" unit="s" {...bound('seconds')} />}
        {['onProduced', 'onForwarded'].includes(form.when) && (
          <Select
            label="That probe"
            options={running.map((name) => ({ value: name, label: name }))}
            {...bound('cause')}
          />
        )}
        {['once', 'collect'].includes(form.when) && <span />}
        <Select label="Of a counter" options={counterValues} disabled={!isCounter} {...bound('counter')} />
        <TextField label="Moving average's weight" placeholder="none, or above 0 up to 1" {...bound('weight')} />
        <TextField label="Only above" unit={unit} {...bound('above')} />
        <TextField label="Only below" unit={unit} {...bound('below')} />
        <Checkbox
          label="Only when it changes"
          checked={form.changed}
          onChange={(changed) => setForm({ ...form, changed })}
        />
      </div>
      <datalist id={listId}>
        {[...namedMetrics.keys(), ...interfaceCounters].map((name) => (
          <option key={name} value={name} label={namedMetrics.get(name)?.title} />
        ))}
      </datalist>
      <ProblemList problems={problems} />
    </Dialog>
  );
}
