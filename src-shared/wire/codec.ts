// Every message is plain data: scalars hold their defaults, absent messages are null, absent oneof
// members are undefined, and 64-bit integers are numbers.
import protobuf from 'protobufjs/minimal.js';
import type { Messages } from './generated/messages.ts';
import { decoders, encoders } from './generated/wire.js';

export type MessageName = keyof Messages;

/** A message with any of its fields left out. */
export type Init<T> = T extends Uint8Array | string | number | boolean | null | undefined
  ? T
  : T extends (infer Item)[]
    ? readonly Init<Item>[]
    : { [Key in keyof T]?: Init<T[Key]> };

export function encode<Name extends MessageName>(name: Name, message: Init<Messages[Name]>): Buffer {
  const bytes = encoders[name](message, protobuf.Writer.create()).finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function decode<Name extends MessageName>(name: Name, bytes: Uint8Array): Messages[Name] {
  const reader = protobuf.Reader.create(bytes);
  const message = decoders[name](reader);
  if (reader.pos > reader.len) throw new RangeError('index out of range');
  return message;
}

/** A deep copy with every default filled in. */
export function create<Name extends MessageName>(name: Name, message: Init<Messages[Name]>): Messages[Name] {
  return decode(name, encode(name, message));
}
