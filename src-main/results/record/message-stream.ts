// Prints a message that is too large to hold, piece by piece, as text format or as ProtoJSON.

import { type Init, type MessageName } from '../../../src-shared/wire/codec.ts';
import type { Messages } from '../../../src-shared/wire/generated/messages.ts';
import { toProtoJson, toText } from '../../../src-shared/wire/reflection.ts';

/** A message of which one field, printed last, is produced only as it is needed. */
export interface LazyMessage {
  name: MessageName;
  fields: object;
  rest?: { field: string; repeated: boolean; values: Iterable<LazyMessage> };
}

export function lazy<Name extends MessageName>(
  name: Name,
  fields: Init<Messages[Name]>,
  field?: keyof Messages[Name] & string,
  values: Iterable<LazyMessage> | LazyMessage = [],
): LazyMessage {
  if (field === undefined) return { name, fields: fields as object };
  const repeated = Symbol.iterator in values;
  const rest = { field, repeated, values: Symbol.iterator in values ? values : [values] };
  return { name, fields: { ...(fields as object), [field]: undefined }, rest };
}

export function* asText({ name, fields, rest }: LazyMessage, margin = ''): Generator<string> {
  const text = toText(name, fields);
  if (text !== '') yield `${margin}${text.slice(0, -1).replaceAll('\n', `\n${margin}`)}\n`;
  if (!rest) return;
  const opening = `${margin}${rest.field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)} {\n`;
  for (const value of rest.values) {
    yield opening;
    yield* asText(value, `${margin}  `);
    yield `${margin}}\n`;
  }
}

/** Each produced value begins a line. */
export function* asJson({ name, fields, rest }: LazyMessage, margin = ''): Generator<string> {
  const own = JSON.stringify(toProtoJson(name, fields)).slice(0, -1);
  yield own;
  if (rest) {
    let count = 0;
    for (const value of rest.values) {
      const before = count++ > 0 ? ',' : `${own === '{' ? '' : ','}"${rest.field}":${rest.repeated ? '[' : ''}`;
      yield `${before}\n${margin} `;
      yield* asJson(value, `${margin} `);
    }
    if (count > 0 && rest.repeated) yield ']';
  }
  yield margin === '' ? '}\n' : '}';
}
