// A form's change to a text: its edits, and then the fields that it takes word for word from another text.
import type { EditValue, FieldPath, TextChange } from '../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { beginRewrite, type EditedMessage, editConfig, findSlot } from './edit-config.ts';
import { bind } from './syntax/bind.ts';
import { entriesFor, membersOf } from './syntax/fields.ts';
import type { Item } from './syntax/tree.ts';

/** Without the indentation of the line that it starts on. */
function wordsOf(text: string, { start, end }: Item): string {
  const [indent] = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', start) + 1, start)) ?? [''];
  return text.slice(start, end).replaceAll(`\n${indent}`, '\n');
}

function copyField(text: string, from: string, path: FieldPath, message: EditedMessage): string {
  const { tree, rewrite } = beginRewrite(text, message);
  const { tree: fromTree, rewrite: original } = beginRewrite(from, message);
  const [source, target] = [fromTree, tree].map((one) => findSlot(one, typeOf(message), path));
  if (!source || !target) return text;
  const { type } = source;
  // A oneof is copied as a whole, or the member that `from` has could be left out.
  const rivals = source.field.partOf?.fieldsArray ?? [source.field];
  const field = rivals.find((one) => entriesFor(source.node, type, one).length > 0) ?? source.field;
  const wanted = entriesFor(source.node, type, field);
  if (fromTree.format !== tree.format) {
    const written = bind({ root: { ...source.node, entries: wanted }, format: fromTree.format }, type).message;
    const value = (written[field.name] ?? null) as EditValue | null;
    return editConfig(text, [{ path: [...path.slice(0, -1), field.name], value }], message);
  }
  const present = rivals.flatMap((one) => entriesFor(target.node, type, one));
  const lines = wanted.map((entry) => ({ words: wordsOf(from, entry), beside: original.commentBeside(entry) }));
  const unwritten = tree.format === 'text' && rewrite.addAtComments(target.node, lines) ? [] : lines;
  for (const entry of present.slice(unwritten.length)) rewrite.remove(target.node, entry);
  for (const [index, { words }] of unwritten.entries()) {
    const old = present[index];
    if (old) rewrite.replace(old, old.start, () => words);
    else rewrite.add(target.node, () => words, present.at(-1));
  }
  return rewrite.result();
}

function duplicateItem(text: string, path: FieldPath, message: EditedMessage): string {
  const { tree, rewrite } = beginRewrite(text, message);
  const slot = findSlot(tree, typeOf(message), path.slice(0, -1));
  const members = slot ? membersOf(slot.node, slot.type, slot.field, tree.format) : [];
  const member = members[Number(path.at(-1))];
  if (!member) throw inputError(`There is no ${path.join('.')} to duplicate.`);
  const last = members.at(-1) ?? member;
  // An item in brackets is written without the field's name.
  const name = last.parent.kind === 'list' ? '' : text.slice(last.item.start, last.item.value.start);
  const words = wordsOf(text, { ...member.item, start: member.item.value.start });
  rewrite.add(last.parent, () => name + words, last.item);
  return rewrite.result();
}

export function changeText(text: string, { duplicate, edits, copies }: TextChange, message: EditedMessage): string {
  let changed = editConfig(duplicate ? duplicateItem(text, duplicate, message) : text, edits, message);
  for (const { from, without = [], paths } of copies ?? []) {
    const removals = without.map((path) => ({ path, value: null }));
    const source = editConfig(from, removals, message);
    for (const path of paths) changed = copyField(changed, source, path, message);
  }
  return changed;
}
