import './controls.css';
import { type ComponentProps, type ReactNode, useId } from 'react';

export interface Labelled {
  label: string;
  /** Keeps the label for screen readers only, as in a toolbar or a table. */
  hideLabel?: boolean;
  hint?: ReactNode;
  error?: string;
}

type Native<Tag extends 'input' | 'textarea' | 'select'> = Omit<ComponentProps<Tag>, 'value' | 'onChange'>;

interface Wiring {
  id: string;
  'aria-invalid': boolean;
  'aria-describedby'?: string;
}

/** A label, a control and a note beneath it, tied together for screen readers. */
export function Field({
  label,
  hideLabel,
  hint,
  error,
  children,
}: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const id = useId();
  const note = error ?? hint;
  return (
    <div className="field">
      <label htmlFor={id} className={hideLabel ? 'visually-hidden' : undefined}>
        {label}
      </label>
      {children({ id, 'aria-invalid': error !== undefined, 'aria-describedby': note ? `${id}-note` : undefined })}
      {note && (
        <p id={`${id}-note`} className={error ? 'field-note error' : 'field-note'}>
          {note}
        </p>
      )}
    </div>
  );
}

type TextProps = Labelled & { value: string; onChange: (value: string) => void };

export function TextField({
  label,
  hideLabel,
  hint,
  error,
  unit,
  onChange,
  ...rest
}: TextProps & Native<'input'> & { unit?: string }): ReactNode {
  return (
    <Field {...{ label, hideLabel, hint, error }}>
      {(wiring) => (
        <span className="input">
          <input
            autoComplete="off"
            spellCheck={false}
            onChange={(event) => onChange(event.target.value)}
            {...wiring}
            {...rest}
          />
          {unit && <span className="muted">{unit}</span>}
        </span>
      )}
    </Field>
  );
}

export function TextArea({
  label,
  hideLabel,
  hint,
  error,
  onChange,
  ...rest
}: TextProps & Native<'textarea'>): ReactNode {
  return (
    <Field {...{ label, hideLabel, hint, error }}>
      {(wiring) => (
        <textarea spellCheck={false} onChange={(event) => onChange(event.target.value)} {...wiring} {...rest} />
      )}
    </Field>
  );
}

export interface Option<Value extends string> {
  value: Value;
  label: string;
  disabled?: boolean;
}

type SelectProps<Value extends string> = Labelled &
  Native<'select'> & { value: Value; options: readonly Option<Value>[]; onChange: (value: Value) => void };

export function Select<Value extends string>({
  label,
  hideLabel,
  hint,
  error,
  options,
  onChange,
  ...rest
}: SelectProps<Value>): ReactNode {
  return (
    <Field {...{ label, hideLabel, hint, error }}>
      {(wiring) => (
        <select onChange={(event) => onChange(event.target.value as Value)} {...wiring} {...rest}>
          {options.map((option) => (
            <option key={option.value} value={option.value} disabled={option.disabled}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

type CheckboxProps = Pick<Labelled, 'label' | 'hideLabel'> &
  Native<'input'> & { checked: boolean; onChange: (checked: boolean) => void };

export function Checkbox({ label, hideLabel, title, onChange, ...rest }: CheckboxProps): ReactNode {
  return (
    <label className="checkbox" title={title}>
      <input type="checkbox" onChange={(event) => onChange(event.target.checked)} {...rest} />
      <span className={hideLabel ? 'visually-hidden' : undefined}>{label}</span>
    </label>
  );
}

interface SegmentedProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly Option<Value>[];
  onChange: (value: Value) => void;
}

/** A choice among a few, all in sight. */
export function Segmented<Value extends string>({ label, value, options, onChange }: SegmentedProps<Value>): ReactNode {
  const name = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
