// The schema at run time, and the text formats that need it. Not for the renderer, whose CSP forbids reflection.
import protojson from 'protobufjs/ext/protojson.js';
import textformat from 'protobufjs/ext/textformat.js';
import protobuf from 'protobufjs/light.js';
import { encode, type Init, type MessageName } from './codec.ts';
import { fullNames, type Messages } from './generated/messages.ts';
import schemaJson from './generated/schema.json';

const schema = protobuf.Root.fromJSON(schemaJson as protobuf.INamespace);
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
function toPlain<Name extends MessageName>(name: Name, message: protobuf.Message): Messages[Name] {
  return typeOf(name).toObject(message, { defaults: true, longs: Number }) as Messages[Name];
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
