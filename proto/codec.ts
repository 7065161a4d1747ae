// Every message is plain data: scalars hold their defaults, absent messages are null, absent oneof
// members are undefined, and 64-bit integers are numbers. Not for the renderer, whose CSP forbids reflection.
import protojson from 'protobufjs/ext/protojson.js';
import textformat from 'protobufjs/ext/textformat.js';
import protobuf from 'protobufjs/light.js';
import { fullNames, type Messages } from './generated/messages.ts';
import schemaJson from './generated/schema.json';

export type MessageName = keyof Messages;

/** A message with any of its fields left out. */
export type Init<T> = T extends Uint8Array | string | number | boolean | null | undefined
  ? T
  : T extends (infer Item)[]
    ? readonly Init<Item>[]
    : { [Key in keyof T]?: Init<T[Key]> };

export const schema = protobuf.Root.fromJSON(schemaJson as protobuf.INamespace);
const types = new Map<MessageName, protobuf.Type>();

export function typeOf(name: MessageName): protobuf.Type {
  let type = types.get(name);
  if (!type) {
    type = schema.lookupType(fullNames[name]);
    types.set(name, type);
  }
  return type;
}

/** Makes plain data of a protobufjs message instance. */
export function toPlain<Name extends MessageName>(name: Name, message: protobuf.Message): Messages[Name] {
  return typeOf(name).toObject(message, { defaults: true, longs: Number }) as Messages[Name];
}

export function encode<Name extends MessageName>(name: Name, message: Init<Messages[Name]>): Buffer {
  const bytes = typeOf(name)
    .encode(message as object)
    .finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function decode<Name extends MessageName>(name: Name, bytes: Uint8Array): Messages[Name] {
  return toPlain(name, typeOf(name).decode(bytes));
}

/** A deep copy with every default filled in. */
export function create<Name extends MessageName>(name: Name, message: Init<Messages[Name]>): Messages[Name] {
  return decode(name, encode(name, message));
}

export function fromText<Name extends MessageName>(name: Name, text: string): Messages[Name] {
  return toPlain(name, textformat.fromText(typeOf(name), text));
}

export function toText<Name extends MessageName>(name: Name, message: Init<Messages[Name]>): string {
  // The trip through the wire format drops the fields that hold their defaults.
  const text = textformat.toText(typeOf(name), typeOf(name).decode(encode(name, message)));
  return text === '' ? '' : `${text}\n`;
}

export function fromProtoJson<Name extends MessageName>(name: Name, json: unknown): Messages[Name] {
  return toPlain(name, protojson.fromJson(typeOf(name), json));
}

export function toProtoJson<Name extends MessageName>(name: Name, message: Init<Messages[Name]>): object {
  return protojson.toJson(typeOf(name), message as object) as object;
}
