// A form's change to a text: its edits, and then the fields that it takes word for word from another text.
import type protobuf from 'protobufjs/light.js';
import type { EditValue, FieldPath, TextChange } from '../../src-shared/model/experiment/diagnostic.ts';
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { beginRewrite, type EditedMessage, editConfig } from './edit-config.ts';
import { bind } from './syntax/bind.ts';
import { entriesFor, membersOf, messageTypeOf } from './syntax/fields.ts';
import { fieldNamed } from './syntax/print.ts';
import { type Entry, type MessageNode, parseTree, type Tree } from './syntax/tree.ts';

interface Found {
  node: MessageNode;
  type: protobuf.Type;
  field: protobuf.Field;
}

/** The message that holds the path's last field. Undefined if it is not written. */
function find({ root, format }: Tree, rootType: protobuf.Type, path: FieldPath): Found | undefined {
  let [node, type] = [root, rootType];
  for (let depth = 0; depth < path.length; depth++) {
    const field = fieldNamed(type, path[depth]);
    if (depth === path.length - 1) return { node, type, field };
    const item = field.repeated
      ? membersOf(node, type, field, format)[Number(path[++depth])]?.item
      : entriesFor(node, type, field)[0];
    const inner = messageTypeOf(field);
    if (!inner || item?.value.kind !== 'message') break;
    [node, type] = [item.value, inner];
  }
  return undefined;
}

/** Without the indentation of the line that it starts on. */
function wordsOf(text: string, { start, end }: Entry): string {
  const [indent] = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', start) + 1, start)) ?? [''];
  return text.slice(start, end).replaceAll(`\n${indent}`, '\n');
}

function copyField(text: string, from: { text: string; tree: Tree }, path: FieldPath, message: EditedMessage): string {
  const { tree, rewrite } = beginRewrite(text, message);
  const [source, target] = [from.tree, tree].map((one) => find(one, typeOf(message), path));
  if (!source || !target) return text;
  const { type, field } = source;
  const wanted = entriesFor(source.node, type, field);
  if (from.tree.format !== tree.format) {
    const written = bind({ root: { ...source.node, entries: wanted }, format: from.tree.format }, type).message;
    return editConfig(text, [{ path, value: (written[field.name] ?? null) as EditValue | null }], message);
  }
  const displaced = (wanted.length > 0 ? field.partOf?.fieldsArray : undefined) ?? [field];
  const present = displaced.flatMap((one) => entriesFor(target.node, type, one));
  for (const entry of present.slice(wanted.length)) rewrite.remove(target.node, entry);
  for (const [index, entry] of wanted.entries()) {
    const [old, print] = [present[index], () => wordsOf(from.text, entry)];
    if (old) rewrite.replace(old, old.start, print);
    else rewrite.add(target.node, print, present.at(-1));
  }
  return rewrite.result();
}

export function changeText(text: string, { edits, copy }: TextChange, message: EditedMessage): string {
  const edited = editConfig(text, edits, message);
  if (!copy) return edited;
  const from = { text: copy.from, tree: parseTree(copy.from) };
  return copy.paths.reduce((before, path) => copyField(before, from, path, message), edited);
}
