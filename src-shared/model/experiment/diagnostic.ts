import type { ProblemCode } from '../problem-codes.ts';

/** The way to a field: snake_case names, with an index after a repeated field and a key after a map. */
export type FieldPath = readonly (string | number)[];

/** A problem with a field, wherever that field was written. */
export interface FieldIssue {
  severity: 'error' | 'warning';
  /** Only where code must tell it from the others. */
  code?: ProblemCode;
  message: string;
  /** Empty where the problem belongs to no field. */
  path: FieldPath;
}

/** A problem at its place in a text. */
export interface Diagnostic extends FieldIssue {
  /** Offsets into the decoded text, in UTF-16 code units. `end` is exclusive. */
  start: number;
  end: number;
  /** Both count from 1. */
  line: number;
  column: number;
}

export function isError({ severity }: Pick<FieldIssue, 'severity'>): boolean {
  return severity === 'error';
}

export function describeDiagnostic(file: string, { severity, line, column, message }: Diagnostic): string {
  return `${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message}`;
}

/**
 * An enum is its name or number. A message is an object with snake_case or camelCase keys, a duration
 * `{ seconds, nanos }`, a repeated field an array, and a map an object.
 */
export type EditValue =
  string | number | boolean | readonly EditValue[] | { readonly [name: string]: EditValue | null | undefined };

/** What one use of a form's control does to a text. */
export interface TextChange {
  /** Before the edits, this item of a list is written again at the list's end, with the comments inside it. */
  duplicate?: FieldPath;
  edits: ConfigEdit[];
  /** Made after the edits. */
  copies?: FieldCopy[];
}

/** These fields become what they are in the text `from`, with the comments inside them. */
export interface FieldCopy {
  from: string;
  /** Items to take out of `from` first, one by one, so that its lists are numbered as `paths` are. */
  without?: FieldPath[];
  paths: FieldPath[];
}

export interface ConfigEdit {
  /** Messages on the way are made as needed. An index equal to the list's length appends. */
  path: FieldPath;
  /** null removes. Setting a member of a oneof removes the others. */
  value: EditValue | null;
}
