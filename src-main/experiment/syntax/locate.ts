import type protobuf from 'protobufjs/light.js';
import type { FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import { entriesFor, findField, mapKeyOf, markOf, membersOf, messageTypeOf } from './fields.ts';
import type { Span } from './tokens.ts';
import type { Format, Item, MessageNode, Tree } from './tree.ts';

/** A field's first entry, and the members of a list or map by index or key. */
interface Written {
  first: Item | undefined;
  members: Map<string, Item>;
}

function writtenIn(node: MessageNode, type: protobuf.Type, field: protobuf.Field, format: Format): Written {
  const all = field.repeated || field.map ? membersOf(node, type, field, format) : [];
  const members = new Map(
    all.map((member, index) => [field.map ? mapKeyOf(member, field, format) : String(index), member.item]),
  );
  return { first: entriesFor(node, type, field)[0], members };
}

/** Finds where a field is written or, if it is not, the nearest message around it. */
export function locatorFor({ root, format }: Tree, rootType: protobuf.Type): (path: FieldPath) => Span {
  const top = format === 'text' ? (root.entries[0]?.start ?? 0) : root.start;
  // Hundreds of problems may lie in one very long list.
  const cache = new Map<string, Written>();
  return (path) => {
    let span: Span = { start: top, end: top };
    let node = root;
    let type = rootType;
    for (let depth = 0; depth < path.length; depth++) {
      const field = findField(type, String(path[depth]));
      if (!field) break;
      const cacheKey = `${node.start} ${field.fullName}`;
      const written = cache.get(cacheKey) ?? writtenIn(node, type, field, format);
      cache.set(cacheKey, written);
      const key = field.repeated || field.map ? path[++depth] : undefined;
      const item = (key === undefined ? undefined : written.members.get(String(key))) ?? written.first;
      if (!item) break;
      span = markOf(item);
      const inner = messageTypeOf(field);
      if (!inner || item.value.kind !== 'message') break;
      node = item.value;
      type = inner;
    }
    return span;
  };
}
