// Controls that are each tied to one field of a config or a campaign, by its path.
import { createContext, type ReactNode, use, useEffect } from 'react';
import {
  type ConfigEdit,
  type Diagnostic,
  type EditValue,
  type FieldPath,
  isError,
  type TextChange,
} from '../../../src-shared/model/experiment/diagnostic.ts';
import { type Aside, valueAt } from '../../state/drafts/model.ts';
import { Checkbox, Select, TextField } from '../../ui/fields.tsx';
import { attempt } from '../../ui/toasts.tsx';
import type { Notation } from '../experiment/notations.ts';
import { fieldAt } from '../experiment/schema.ts';
import { Edited, useDraft, usePath, useProblem, useShown, useValue } from './values.ts';

/** In a row of a list the columns have headings, and the row shows its controls' problems beneath it. */
export const RowName = createContext<string | null>(null);

/** The fields that have no place in what the controls inside edit. They are shown only if the text sets them. */
export const Unwanted = createContext<readonly FieldPath[number][]>([]);

const useIsUnwanted = (path: FieldPath, always = false): boolean => use(Unwanted).includes(path.at(-1) ?? '') || always;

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
  help?: string;
  problem: Pick<Diagnostic, 'severity' | 'message'> | undefined;
  children: (labelling: { label: string; hideLabel: boolean; 'aria-invalid': boolean }) => ReactNode;
}

/** Its problem is a cell of its own in the form's grid, so that a long message has the whole width. */
function Slot({ path, label, wide, help, problem, children }: SlotProps): ReactNode {
  const row = use(RowName);
  const labelling = {
    label: row ? `${row}: ${label}` : label,
    hideLabel: row !== null,
    'aria-invalid': problem?.severity === 'error',
  };
  return (
    <>
      <div className={wide ? 'wide' : undefined} data-path={JSON.stringify(path)} data-help={help}>
        {children(labelling)}
      </div>
      <ProblemNote problem={problem} />
    </>
  );
}

interface InputProps<Value> extends Tied {
  as: Notation<Value>;
  unit?: string;
  /** In place of the schema's, where that tells how the text writes it. */
  help?: string;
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
  help,
  unset,
  onlyIfSet,
  override,
}: InputProps<Value>): ReactNode {
  const { store, kind } = use(Edited);
  const row = use(RowName);
  const path = usePath(at);
  const field = fieldAt(path, kind.fields);
  const stored = useValue<Value>(at);
  const problem = useProblem(path, true);
  const names = useDraft((state) => valueAt(state.readable?.values, ['follower_names']) as string[] | undefined);
  const value = override ? override.value : stored;
  const actual = value === undefined || (!value && unset !== undefined) ? '' : notation.write(value, names);
  const control = JSON.stringify([path, label]);
  const typing = useDraft((state) => state.typed[control]);
  const isUnwanted = useIsUnwanted(path, onlyIfSet);
  // A field that is taken off the screen is not told that it has lost the focus.
  useEffect(
    () => () => {
      if (store.state.getState().typed[control]) attempt(() => store.commit(control));
    },
    [store, control],
  );
  if (isUnwanted && !value && !problem && !typing) return null;

  function editsFor(text: string): ConfigEdit[] | string {
    // Removing a oneof's member or a map's entry would take this very control away.
    const blank = field?.type === 'string' ? '' : 0;
    const emptied = field?.oneof.length || field?.shape === 'map' ? blank : null;
    const read = text === '' ? emptied : notation.read(text);
    if (read === undefined) return notation.advice;
    // Such a number would make the text unreadable, and so lock the form.
    if (field?.type.endsWith('32') && typeof read === 'number' && read >= 2 ** 31) return 'That is too large.';
    return override ? override.edits(read) : [{ path, value: read }];
  }

  function onChange(text: string): void {
    const isBeingApplied = typing?.isFinished && typeof typing.outcome !== 'string';
    if (text === actual && !isBeingApplied) return store.type(control);
    store.type(control, { path, label: row ? `${row}: ${label}` : label, text, outcome: editsFor(text.trim()) });
  }

  const commit = (): unknown => typing && attempt(() => store.commit(control));
  const refusal =
    typing?.isFinished && typeof typing.outcome === 'string'
      ? ({ severity: 'error', message: typing.outcome } as const)
      : undefined;
  return (
    <Slot {...{ path, label, wide, help }} problem={refusal ?? (override ? undefined : problem)}>
      {(labelling) => (
        <TextField
          {...labelling}
          value={typing?.text ?? actual}
          unit={unit}
          placeholder={unset}
          data-typing={typing !== undefined && (!typing.isFinished || refusal !== undefined)}
          onChange={onChange}
          onBlur={commit}
          onKeyDown={({ key }) => {
            if (key === 'Enter') commit();
            if (key === 'Escape') store.type(control);
          }}
        />
      )}
    </Slot>
  );
}

interface FlagProps extends Omit<Tied, 'wide'> {
  onlyIfSet?: boolean;
  initial?: EditValue;
}

/** A boolean or, with `initial`, whether a message is there. */
export function Flag({ at, label, onlyIfSet, initial }: FlagProps): ReactNode {
  const { store } = use(Edited);
  const path = usePath(at);
  const problem = useProblem(path);
  const [checked, show] = useShown(Boolean(useValue(at)));
  if (useIsUnwanted(path, onlyIfSet) && !checked) return null;
  const onChange = (next: boolean): void => {
    const change = { edits: [{ path, value: next ? (initial ?? true) : null }] };
    show(next, store.choose({ control: JSON.stringify(path), from: String(checked), to: String(next), change }));
  };
  return (
    <Slot {...{ path, label, problem }} wide>
      {(labelling) => <Checkbox {...labelling} checked={checked} onChange={onChange} />}
    </Slot>
  );
}

export interface Alternative extends TextChange {
  value: string;
  label: string;
  aside?: Aside;
}

interface PickProps {
  path: FieldPath;
  /** What tells this control from others, if its `path` changes with the choice. */
  identity?: FieldPath;
  label: string;
  wide?: boolean;
  actual: string;
  alternatives: Alternative[];
  problem?: Diagnostic;
}

export function Picker({ actual, alternatives, problem, identity, ...slot }: PickProps): ReactNode {
  const { store } = use(Edited);
  const [shown, show] = useShown(actual);
  function onChange(to: string): void {
    const { edits = [], copies, aside } = alternatives.find(({ value }) => value === to) ?? {};
    show(
      to,
      store.choose({
        control: JSON.stringify(identity ?? slot.path),
        from: shown,
        to,
        change: { edits, copies },
        aside,
      }),
    );
  }
  const isListed = alternatives.some(({ value }) => value === shown);
  const options = isListed ? alternatives : [{ value: shown, label: 'Choose…', disabled: true }, ...alternatives];
  return (
    <Slot {...slot} problem={problem}>
      {(labelling) => <Select {...labelling} value={shown} options={options} onChange={onChange} />}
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
  aside?: (value: Value) => Aside | undefined;
}

/** An enum. */
export function Choice<Value extends number>({
  at,
  labels,
  unset,
  also,
  aside,
  ...slot
}: ChoiceProps<Value>): ReactNode {
  const path = usePath(at);
  const alternatives = Object.entries<string | undefined>(labels).map(([value, label = '']) => ({
    value,
    label,
    edits: [{ path, value: Number(value) || null }, ...(also?.(Number(value) as Value) ?? [])],
    aside: aside?.(Number(value) as Value),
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
  aside?: Aside;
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
  const message = useValue(at ?? []);
  const names = Object.keys(members);
  const actual = names.find((name) => valueAt(message, [name]) !== undefined);
  const path = [...base, actual ?? names[0] ?? ''];
  const [ownProblem, messageProblem] = [useProblem(path), useProblem(base)];
  // A member that is a number has a control of its own, which shows its problem.
  const hasOwnControl = typeof members[actual ?? '']?.initial === 'number';
  const alternatives = Object.entries(members).map(([value, { label, initial, aside }]) => ({
    value,
    label,
    edits: [{ path: [...base, value], value: initial }],
    aside,
  }));
  const unset = none === undefined ? [] : [{ value: '', label: none, edits: [{ path, value: null }] }];
  const problem = (hasOwnControl ? undefined : ownProblem) ?? (at === undefined ? undefined : messageProblem);
  return (
    <Picker
      {...slot}
      {...{ path, problem }}
      identity={[...base, slot.label]}
      actual={actual ?? ''}
      alternatives={[...unset, ...alternatives]}
    />
  );
}
