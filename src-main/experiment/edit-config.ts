// Applies a form's edits to a config's or a campaign's text, keeping its comments and layout.

import type protobuf from 'protobufjs/light.js';
import type { ConfigEdit, EditValue, FieldPath } from '../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { bind } from './syntax/bind.ts';
import {
  entriesFor,
  isDuration,
  type Member,
  mapEntryType,
  mapKeyOf,
  membersOf,
  messageTypeOf,
  snakeName,
} from './syntax/fields.ts';
import {
  asList,
  asPairs,
  fieldNamed,
  type Printer,
  printEntry,
  printField,
  printMapMember,
  printScalar,
  printValue,
  type Style,
} from './syntax/print.ts';
import { type Comments, Rewrite } from './syntax/rewrite.ts';
import { readJsonString, readScalar } from './syntax/scalars.ts';
import { type Item, type MessageNode, parseTree, type Tree } from './syntax/tree.ts';

/** A field of one message in the text, whether or not it is written there. */
interface Slot {
  node: MessageNode;
  type: protobuf.Type;
  field: protobuf.Field;
}

/** The message that holds the path's last field. Undefined if it is not written. */
export function findSlot({ root, format }: Tree, rootType: protobuf.Type, path: FieldPath): Slot | undefined {
  let [node, type] = [root, rootType];
  for (let depth = 0; depth < path.length; depth++) {
    const field = fieldNamed(type, path[depth]);
    if (depth === path.length - 1) return { node, type, field };
    const item = field.repeated
      ? membersOf(node, type, field, format)[Number(path[++depth])]?.item
      : entriesFor(node, type, field)[0];
    const inner = messageTypeOf(field);
    if (!inner || field.map || item?.value.kind !== 'message') break;
    [node, type] = [item.value, inner];
  }
  return undefined;
}

function innerType(field: protobuf.Field): protobuf.Type {
  const type = messageTypeOf(field);
  if (!type) throw inputError(`${snakeName(field)} has no fields inside it.`);
  return type;
}

function noSuchItem(field: protobuf.Field, index: string | number | undefined): Error {
  return inputError(`${snakeName(field)} has no item ${index}.`);
}

/** The single value of a field that holds nothing but `value`, at `path` inside it. */
function valueAround(field: protobuf.Field, path: FieldPath, value: EditValue): EditValue {
  const [name, ...rest] = path;
  return name === undefined ? value : { [name]: fieldAround(fieldNamed(innerType(field), name), rest, value) };
}

function fieldAround(field: protobuf.Field, path: FieldPath, value: EditValue): EditValue {
  const [key, ...rest] = path;
  if (key === undefined || !(field.map || field.repeated)) return valueAround(field, path, value);
  if (field.map) return { [key]: valueAround(field, rest, value) };
  if (key !== 0) throw noSuchItem(field, key);
  return [valueAround(field, rest, value)];
}

class Editor {
  constructor(
    private readonly rewrite: Rewrite,
    private readonly style: Style,
  ) {}

  edit(node: MessageNode, type: protobuf.Type, [name, ...path]: FieldPath, value: EditValue | null): void {
    const slot = { node, type, field: fieldNamed(type, name) };
    const { field } = slot;
    const [entry] = entriesFor(node, type, field);
    const [key, ...rest] = path;
    if (key === undefined) return this.setField(slot, value);
    if (!field.map && !field.repeated) {
      if (entry?.value.kind === 'message') this.edit(entry.value, innerType(field), path, value);
      else if (entry?.value.kind === 'scalar' && isDuration(messageTypeOf(field))) {
        const { seconds = 0, nanos = 0 }: { seconds?: unknown; nanos?: unknown } =
          readJsonString(innerType(field), entry.value.text) ?? {};
        this.setValue(entry, field, { seconds: Number(seconds), nanos: Number(nanos), [key]: value });
      } else if (value !== null) this.setField(slot, valueAround(field, path, value));
      return;
    }
    const members = this.members(slot);
    const member = field.map ? members.find((one) => this.keyOf(one, field) === String(key)) : members[Number(key)];
    if (member && rest.length === 0) {
      this.setMember(member, field, value);
    } else if (member?.item.value.kind === 'message') {
      this.edit(member.item.value, innerType(field), rest, value);
    } else if (value !== null) {
      const item = valueAround(field, rest, value);
      if (member) this.setMember(member, field, item);
      else if (field.map) this.append(slot, { [key]: item });
      else if (key === members.length) this.append(slot, [item]);
      else throw noSuchItem(field, key);
    }
  }

  private members({ node, type, field }: Slot): Member[] {
    return membersOf(node, type, field, this.style.format);
  }

  private keyOf(member: Member, field: protobuf.Field): string {
    return mapKeyOf(member, field, this.style.format);
  }

  private setField(slot: Slot, value: EditValue | null): void {
    const { node, type, field } = slot;
    const entries = entriesFor(node, type, field);
    if (value !== null && (field.map || field.repeated)) return this.setAll(slot, value);
    const rivals = value === null ? [] : (field.partOf?.fieldsArray ?? []).filter((other) => other !== field);
    const kept = value === null ? undefined : entries.shift();
    const displaced = [...entries, ...rivals.flatMap((rival) => entriesFor(node, type, rival))];
    for (const entry of displaced) this.rewrite.remove(node, entry);
    if (value === null) return;
    if (kept) return this.setValue(kept, field, value);
    for (const print of printField(field, value, this.style)) this.rewrite.add(node, print, displaced[0]);
  }

  /** Sets a whole list or map member by member, so that the comments on those that stay are kept. */
  private setAll(slot: Slot, value: EditValue): void {
    const { node, type, field } = slot;
    const members = this.members(slot);
    const wanted = new Map<string | number, EditValue>(
      field.map ? asPairs(value, field) : asList(value, field).entries(),
    );
    if (wanted.size === 0) {
      for (const entry of entriesFor(node, type, field)) this.rewrite.remove(node, entry);
      return;
    }
    for (const [index, member] of members.entries()) {
      const key = field.map ? this.keyOf(member, field) : index;
      this.setMember(member, field, wanted.get(key) ?? null);
      wanted.delete(key);
    }
    if (wanted.size > 0) this.append(slot, field.map ? Object.fromEntries(wanted) : [...wanted.values()]);
  }

  private append({ node, type, field }: Slot, more: EditValue): void {
    const { style } = this;
    const last = entriesFor(node, type, field).at(-1);
    const prints = field.map
      ? asPairs(more, field).map(([key, value]) => printMapMember(field, key, value, style))
      : asList(more, field).map((value) => printValue(field, value, style));
    if (last?.value.kind === 'list' || (last?.value.kind === 'message' && style.format === 'json')) {
      for (const print of prints) this.rewrite.add(last.value, print);
    } else if (last && style.format === 'text') {
      for (const print of prints) this.rewrite.add(node, printEntry(field, print, style), last);
    } else {
      if (last) this.rewrite.remove(node, last);
      for (const print of printField(field, more, style)) this.rewrite.add(node, print);
    }
  }

  private setMember({ item, parent }: Member, field: protobuf.Field, value: EditValue | null): void {
    if (value === null) this.rewrite.remove(parent, item);
    else if (field.map && item.value.kind === 'message') this.edit(item.value, mapEntryType(field), ['value'], value);
    else this.setValue(item, field, value);
  }

  private setValue(item: Item, field: protobuf.Field, value: EditValue): void {
    const node = item.value;
    const type = messageTypeOf(field);
    if (type && node.kind === 'message') {
      const wanted = new Map(asPairs(value, field).map(([name, member]) => [fieldNamed(type, name), member]));
      for (const inner of type.fieldsArray) {
        if (!wanted.has(inner)) this.setField({ node, type, field: inner }, null);
      }
      for (const [inner, member] of wanted) this.setField({ node, type, field: inner }, member);
    } else if (type || node.kind !== 'scalar' || !this.means(node.text, field, value)) {
      const print = printValue(field, value, this.style);
      const lacksColon = 'nameEnd' in item && (node.kind !== 'scalar' || node.text === '');
      const afterColon: Printer = (inline) => `: ${print(inline)}`;
      this.rewrite.replace(item, lacksColon ? Number(item.nameEnd) : node.start, lacksColon ? afterColon : print);
    }
  }

  /** A value that does not change keeps its spelling. */
  means(text: string, field: protobuf.Field, value: EditValue): boolean {
    const [old, fresh] = [text, printScalar(field, value, this.style)].map((one) =>
      readScalar(field, one, this.style.format),
    );
    return !old?.error && !fresh?.error && old?.value === fresh?.value;
  }
}

/** Spares the many configs that number their followers a second reading. */
function mayNameHosts(text: string): boolean {
  return /(initiators?|target|participant|sinks|follower_?id)"?\s*:[\s[]*["']/i.test(text);
}

export type EditedMessage = 'Experiment' | 'Campaign';

export function beginRewrite(text: string, message: EditedMessage): { tree: Tree; rewrite: Rewrite; style: Style } {
  const tree = parseTree(text);
  if (!tree.shapeIsSure) throw inputError('The text has a syntax error. Mend that first.');
  const { format, root } = tree;
  const style: Style = {
    format,
    followerNames:
      message === 'Experiment' && mayNameHosts(text)
        ? (bind(tree, typeOf('Experiment')).message.followerNames as string[] | undefined)
        : undefined,
    snakeCase: format === 'text' || root.entries.some(({ name }) => name.includes('_')),
    step: /^(\t| {2,4})[^\s#]/m.exec(text)?.[1] ?? '  ',
  };
  return { tree, rewrite: new Rewrite(text, tree, style), style };
}

/**
 * Applies the edits in order, to text format or JSON. Only the comments inside a removed message, and those
 * of a value that a new list lacks, go with it.
 * Throws an 'input' ProblemError for a path that the schema lacks, or a text whose brackets do not pair up.
 */
export function editConfig(text: string, edits: readonly ConfigEdit[], message: EditedMessage = 'Experiment'): string {
  return edits.reduce((before, edit) => {
    const { text: bare, comments } = takeComments(before, edit, message);
    const { tree, rewrite, style } = beginRewrite(bare, message);
    new Editor(rewrite, style).edit(tree.root, typeOf(message), edit.path, edit.value);
    return comments.length > 0 ? putComments(rewrite.result(), edit.path, comments, message) : rewrite.result();
  }, text);
}

function itemsAt(tree: Tree, path: FieldPath, message: EditedMessage): { field?: protobuf.Field; members: Member[] } {
  const slot = findSlot(tree, typeOf(message), path);
  if (!slot?.field.repeated || messageTypeOf(slot.field)) return { members: [] };
  return { field: slot.field, members: membersOf(slot.node, slot.type, slot.field, tree.format) };
}

/** A list of plain values is set place by place, but its comments are about values. They are given by their new places. */
function takeComments(
  text: string,
  { path, value }: ConfigEdit,
  message: EditedMessage,
): { text: string; comments: (Comments | undefined)[] } {
  if (!Array.isArray(value) || value.length === 0) return { text, comments: [] };
  const { tree, rewrite, style } = beginRewrite(text, message);
  const { field, members } = itemsAt(tree, path, message);
  if (!field || !rewrite.areLines(members.map(({ item }) => item))) return { text, comments: [] };
  const editor = new Editor(rewrite, style);
  const unmatched = new Set(members);
  const matches = asList(value, field).map((wanted) => {
    const match = [...unmatched].find(
      ({ item: { value: old } }) => 'text' in old && editor.means(old.text, field, wanted),
    );
    if (match) unmatched.delete(match);
    return match;
  });
  // What is above a field's first line is about the whole field.
  const taken = new Map(
    members.map((one, index) => [one, rewrite.takeComments(one.item, index > 0 || one.parent.kind === 'list')]),
  );
  const comments = matches.map((match, index) => {
    const replaced = members[index];
    const owner = match ?? (replaced && unmatched.has(replaced) ? replaced : undefined);
    return owner && taken.get(owner);
  });
  return { text: rewrite.result(), comments };
}

function putComments(
  text: string,
  path: FieldPath,
  comments: (Comments | undefined)[],
  message: EditedMessage,
): string {
  const { tree, rewrite } = beginRewrite(text, message);
  for (const [index, { item }] of itemsAt(tree, path, message).members.entries()) {
    const own = comments[index];
    if (own) rewrite.putComments(item, own);
  }
  return rewrite.result();
}
