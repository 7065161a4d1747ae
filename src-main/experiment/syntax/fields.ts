// Finds the schema's fields by the names that files use, and their values in a syntax tree.
import protobuf from 'protobufjs/light.js';
import { readScalar } from './scalars.ts';
import type { Span } from './tokens.ts';
import type { Entry, Format, Item, ListNode, MessageNode } from './tree.ts';

const FORMER_NAMES = new Map([
  ['skip_latency_stats', 'sampleLatency'],
  ['skipLatencyStats', 'sampleLatency'],
]);

export function snakeName({ name }: { name: string }): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

const fieldsByName = new Map<protobuf.Type, Map<string, protobuf.Field>>();

/** Takes a snake_case, camelCase or former name. */
export function findField(type: protobuf.Type, name: string): protobuf.Field | undefined {
  let fields = fieldsByName.get(type);
  if (!fields) {
    fields = new Map();
    for (const field of type.fieldsArray) fields.set(field.resolve().name, field).set(snakeName(field), field);
    fieldsByName.set(type, fields);
  }
  return fields.get(FORMER_NAMES.get(name) ?? name);
}

export function messageTypeOf(field: protobuf.Field): protobuf.Type | undefined {
  return field.resolve().resolvedType instanceof protobuf.Type ? (field.resolvedType as protobuf.Type) : undefined;
}

export function isDuration(type: protobuf.Type | undefined): boolean {
  return type?.fullName === '.google.protobuf.Duration';
}

const mapEntryTypes = new Map<protobuf.Field, protobuf.Type>();

/** The `{ key value }` message as which text format writes a map's entry. Our maps hold only scalars. */
export function mapEntryType(field: protobuf.Field): protobuf.Type {
  let type = mapEntryTypes.get(field);
  if (!type) {
    const { keyType } = field as unknown as protobuf.MapField;
    type = protobuf.Type.fromJSON('Entry', {
      fields: { key: { id: 1, type: keyType }, value: { id: 2, type: field.type } },
    });
    mapEntryTypes.set(field, type);
  }
  return type;
}

export function entriesFor(node: MessageNode, type: protobuf.Type, field: protobuf.Field): Entry[] {
  return node.entries.filter(({ name }) => findField(type, name) === field);
}

/** One value of a repeated field or map, and what it stands in. */
export interface Member {
  item: Item;
  parent: MessageNode | ListNode;
}

/** Text format may spread a repeated field over many entries, each with one value or a list. */
export function membersOf(node: MessageNode, type: protobuf.Type, field: protobuf.Field, format: Format): Member[] {
  return entriesFor(node, type, field).flatMap((entry): Member[] => {
    const { value } = entry;
    if (value.kind === 'list') return value.items.map((item) => ({ item, parent: value }));
    if (format === 'text') return [{ item: entry, parent: node }];
    return field.map && value.kind === 'message' ? value.entries.map((item) => ({ item, parent: value })) : [];
  });
}

export function mapKeyOf({ item }: Member, field: protobuf.Field, format: Format): string {
  if (format === 'json' && 'name' in item) return String(item.name);
  const keyField = findField(mapEntryType(field), 'key');
  const key = item.value.kind === 'message' ? item.value.entries.find(({ name }) => name === 'key')?.value : undefined;
  if (!keyField || key?.kind !== 'scalar') return keyField?.type === 'string' ? '' : '0';
  return String(readScalar(keyField, key.text, format).value);
}

/** A scalar is marked whole, and a message by its name. */
export function markOf(item: Item | Entry): Span {
  const { start, value } = item;
  if (value.kind === 'scalar') return { start, end: item.end };
  return { start, end: 'nameEnd' in item ? item.nameEnd : start + 1 };
}
