// Completion and hover help, from the schema.
import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
  startCompletion,
} from '@codemirror/autocomplete';
import { Facet } from '@codemirror/state';
import { type EditorView, hoverTooltip } from '@codemirror/view';
import type { SchemaField } from '../schema.ts';
import { type Surroundings, surroundings } from './scan.ts';

/** The fields that the edited text may begin with. */
export const topFields = Facet.define<SchemaField[], SchemaField[]>({ combine: (given) => given.flat() });

function typeOf({ shape, type }: SchemaField): string {
  return { single: type, list: `repeated ${type}`, map: 'map' }[shape];
}

function valueCompletions({ values, type }: SchemaField, isJson: boolean): Completion[] {
  if (type === 'bool') return [{ label: 'true' }, { label: 'false' }];
  // The values without help are the ones that mean "not set".
  return (values ?? [])
    .filter(({ help }) => help)
    .map(({ name, help }) => ({ label: name, info: help, apply: isJson ? `"${name}"` : name }));
}

function fieldCompletion(field: SchemaField, isJson: boolean): Completion {
  const completion = { label: field.name, detail: typeOf(field), info: field.help || undefined };
  if (field.fields && !isJson) {
    const isShort = field.fields.length <= 3 && field.fields.every((inner) => !inner.fields);
    return snippetCompletion(`${field.name} {${isShort ? ' #{} ' : '\n\t#{}\n'}}`, completion);
  }
  const insert = isJson ? `"${field.name}": ` : `${field.name}: `;
  const apply = (view: EditorView, _picked: Completion, from: number, to: number): void => {
    view.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      userEvent: 'input.complete',
    });
    if (valueCompletions(field, isJson).length > 0) startCompletion(view);
  };
  return { ...completion, apply };
}

function completionsIn({ fields, written, valueOf, isJson }: Surroundings): Completion[] {
  if (valueOf) return valueCompletions(valueOf, isJson);
  const isOpen = ({ name, key, shape, oneof }: SchemaField): boolean =>
    shape !== 'single' || ![name, key, ...oneof].some((taken) => written.includes(taken));
  return fields.filter(isOpen).map((field) => fieldCompletion(field, isJson));
}

export function complete(context: CompletionContext): CompletionResult | null {
  const from = context.matchBefore(/\w+/)?.from ?? context.pos;
  if (from === context.pos && !context.explicit) return null;
  const around = surroundings(context.state.sliceDoc(0, from), context.state.facet(topFields));
  return around.isInProse ? null : { from, options: completionsIn(around), validFor: /^\w*$/ };
}

function helpFor(word: string, { fields, valueOf }: Surroundings): [title: string, help: string] | undefined {
  const value = valueOf?.values?.find(({ name }) => name === word);
  if (value) return [value.name, value.help];
  const field = valueOf ? undefined : fields.find(({ name, key }) => word === name || word === key);
  return field && [`${field.name}: ${typeOf(field)}`, field.help];
}

export const hoverHelp = hoverTooltip(({ state }, position) => {
  const word = state.wordAt(position);
  if (!word) return null;
  const around = surroundings(state.sliceDoc(0, word.from).replace(/"$/, ''), state.facet(topFields));
  const [title, help] = (!around.isInProse && helpFor(state.sliceDoc(word.from, word.to), around)) || [];
  if (!title) return null;
  const dom = Object.assign(document.createElement('div'), { className: 'schema-help' });
  dom.append(Object.assign(document.createElement('code'), { textContent: title }), help ?? '');
  return { pos: word.from, end: word.to, above: true, create: () => ({ dom }) };
});
