// Controls that are each tied to one field of the config, by its path.
import { createContext, type ReactNode, use, useState } from 'react';
import {
  type ConfigEdit,
  type Diagnostic,
  type EditValue,
  type FieldPath,
  isError,
} from '../../../../src-shared/model/experiment/diagnostic.ts';
import type { Notation } from '../../../parts/experiment/notations.ts';
import { fieldAt } from '../../../parts/experiment/schema.ts';
import { useExperiment } from '../../../state/experiment-store.ts';
import { Checkbox, Select, TextField } from '../../../ui/fields.tsx';
import { usePath, useProblem, useShown, useValue } from './values.ts';

/** In a row of a list the columns have headings, and the row shows its controls' problems beneath it. */
export const RowName = createContext<string | null>(null);

interface Tied {
  at: string | FieldPath;
  label: string;
  /** Takes the form's whole width. */
  wide?: boolean;
}

export function ProblemNote({ problem }: { problem: Pick<Diagnostic, 'severity' | 'message'> | undefined }): ReactNode {
  return (
    problem && (
      <p className="form-problem" data-tone={isError(problem) ? 'bad' : 'warning'}>
        {problem.message}
      </p>
    )
  );
}

interface SlotProps {
  path: FieldPath;
  label: string;
  wide?: boolean;
  problem: Pick<Diagnostic, 'severity' | 'message'> | undefined;
  children: (labelling: { label: string; hideLabel: boolean; 'aria-invalid': boolean }) => ReactNode;
}

/** Its problem is a cell of its own in the form's grid, so that a long message has the whole width. */
function Slot({ path, label, wide, problem, children }: SlotProps): ReactNode {
  const row = use(RowName);
  const labelling = {
    label: row ? `${row}: ${label}` : label,
    hideLabel: row !== null,
    'aria-invalid': problem?.severity === 'error',
  };
  return (
    <>
      <div className={wide ? 'wide' : undefined} data-path={JSON.stringify(path)}>
        {children(labelling)}
      </div>
      <ProblemNote problem={problem} />
    </>
  );
}

interface InputProps<Value> extends Tied {
  as: Notation<Value>;
  unit?: string;
  /** What an empty field means. Without it, 0 is written out. */
  unset?: string;
  /** For fields that seldom matter: shown only if the text sets them. */
  onlyIfSet?: boolean;
  /** For what is not simply the field at `at`, such as a map's key. */
  override?: { value: Value; edits: (value: EditValue | null) => ConfigEdit[] | string };
}

/** Applied on Enter or on leaving it, so that half-typed values never reach the text. Escape takes typing back. */
export function Input<Value>({
  at,
  label,
  wide,
  as: notation,
  unit,
  unset,
  onlyIfSet,
  override,
}: InputProps<Value>): ReactNode {
  const path = usePath(at);
  const field = fieldAt(path);
  const stored = useValue<Value>(at);
  const problem = useProblem(path, true);
  const names = useExperiment((state) => state.values?.followerNames);
  const value = override ? override.value : stored;
  const actual = value === undefined || (!value && unset !== undefined) ? '' : notation.write(value, names);
  const [shown, choose] = useShown(actual);
  const [typed, setTyped] = useState<{ text: string; over: string; refusal?: string }>();
  const typing = typed?.over === shown ? typed : undefined;
  if (onlyIfSet && !value && !problem) return null;

  function editsFor(text: string): ConfigEdit[] | string {
    // Removing a oneof's member or a map's entry would take this very control away.
    const emptied = field?.oneof.length || field?.shape === 'map' ? 0 : null;
    const read = text === '' ? emptied : notation.read(text);
    if (read === undefined) return notation.advice;
    // Such a number would make the text unreadable, and so lock the form.
    if (field?.type.endsWith('32') && typeof read === 'number' && read >= 2 ** 31) return 'That is too large.';
    return override ? override.edits(read) : [{ path, value: read }];
  }

  function commit(): void {
    if (!typing) return;
    const edits = typing.text === shown ? [] : editsFor(typing.text.trim());
    if (typeof edits === 'string') return setTyped({ ...typing, refusal: edits });
    setTyped(undefined);
    if (edits.length > 0) choose(typing.text, edits);
  }

  const refusal = typing?.refusal === undefined ? undefined : ({ severity: 'error', message: typing.refusal } as const);
  return (
    <Slot {...{ path, label, wide }} problem={refusal ?? (override ? undefined : problem)}>
      {(labelling) => (
        <TextField
          {...labelling}
          value={typing?.text ?? shown}
          unit={unit}
          placeholder={unset}
          data-unapplied={refusal !== undefined}
          onChange={(text) => setTyped({ text, over: shown })}
          onBlur={commit}
          onKeyDown={({ key }) => {
            if (key === 'Enter') commit();
            if (key === 'Escape') setTyped(undefined);
          }}
        />
      )}
    </Slot>
  );
}

export function Flag({ at, label, onlyIfSet }: Omit<Tied, 'wide'> & { onlyIfSet?: boolean }): ReactNode {
  const path = usePath(at);
  const problem = useProblem(path);
  const [checked, choose] = useShown(useValue<boolean>(at) ?? false);
  if (onlyIfSet && !checked) return null;
  return (
    <Slot {...{ path, label, problem }} wide>
      {(labelling) => (
        <Checkbox {...labelling} checked={checked} onChange={(next) => choose(next, [{ path, value: next || null }])} />
      )}
    </Slot>
  );
}

interface Alternative {
  value: string;
  label: string;
  edits: ConfigEdit[];
}

interface PickProps {
  path: FieldPath;
  label: string;
  wide?: boolean;
  actual: string;
  alternatives: Alternative[];
  problem?: Diagnostic;
}

function Picker({ actual, alternatives, problem, ...slot }: PickProps): ReactNode {
  const [shown, choose] = useShown(actual);
  const isListed = alternatives.some(({ value }) => value === shown);
  const options = isListed ? alternatives : [{ value: shown, label: 'Choose…', disabled: true }, ...alternatives];
  return (
    <Slot {...slot} problem={problem}>
      {(labelling) => (
        <Select
          {...labelling}
          value={shown}
          options={options}
          onChange={(next) => choose(next, alternatives.find(({ value }) => value === next)?.edits ?? [])}
        />
      )}
    </Slot>
  );
}

interface ChoiceProps<Value extends number> extends Tied {
  /** In the order of their numbers. Leave out 0 where it is an error. */
  labels: Partial<Record<Value, string>>;
  /** The value that holds where the field is left out. */
  unset?: Value;
  /** Further edits that keep the config sound. */
  also?: (value: Value) => ConfigEdit[];
}

/** An enum. */
export function Choice<Value extends number>({ at, labels, unset, also, ...slot }: ChoiceProps<Value>): ReactNode {
  const path = usePath(at);
  const alternatives = Object.entries<string | undefined>(labels).map(([value, label = '']) => ({
    value,
    label,
    edits: [{ path, value: Number(value) || null }, ...(also?.(Number(value) as Value) ?? [])],
  }));
  return (
    <Picker
      {...slot}
      {...{ path, alternatives }}
      actual={String(useValue<number>(at) || (unset ?? 0))}
      problem={useProblem(path)}
    />
  );
}

export interface Member {
  label: string;
  /** What it holds when it is chosen. */
  initial: EditValue;
  /** What else must change with it, by paths from the message that has the oneof. */
  also?: ConfigEdit[];
}

interface OneOfProps extends Omit<Tied, 'at'> {
  /** The message that has the oneof, if it is not the one that the control is within. */
  at?: string;
  members: Record<string, Member>;
  /** Offers to set no member, under this label. */
  none?: string;
}

/** Which member of a oneof is set. */
export function OneOf({ at, members, none, ...slot }: OneOfProps): ReactNode {
  const base = usePath(at);
  const message = useValue<Record<string, unknown>>(at ?? []);
  const names = Object.keys(members);
  const actual = names.find((name) => message?.[fieldAt([...base, name])?.key ?? ''] !== undefined);
  const path = [...base, actual ?? names[0] ?? ''];
  const [ownProblem, messageProblem] = [useProblem(path), useProblem(base)];
  // A member that is a number has a control of its own, which shows its problem.
  const hasOwnControl = typeof members[actual ?? '']?.initial === 'number';
  const alternatives = Object.entries(members).map(([value, { label, initial, also = [] }]) => ({
    value,
    label,
    edits: [{ path: [value], value: initial }, ...also].map((edit) => ({ ...edit, path: [...base, ...edit.path] })),
  }));
  const unset = none === undefined ? [] : [{ value: '', label: none, edits: [{ path, value: null }] }];
  const problem = (hasOwnControl ? undefined : ownProblem) ?? (at === undefined ? undefined : messageProblem);
  return <Picker {...slot} {...{ path, problem }} actual={actual ?? ''} alternatives={[...unset, ...alternatives]} />;
}
