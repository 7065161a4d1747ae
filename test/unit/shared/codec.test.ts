import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../../../src-shared/wire/codec.ts';
import { fullNames } from '../../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';

const seed = 20_261;
const scalars = {
  bool: fc.boolean(),
  int32: fc.integer(),
  uint32: fc.nat(2 ** 32 - 1),
  fixed32: fc.nat(2 ** 32 - 1),
  int64: fc.maxSafeInteger(),
  uint64: fc.maxSafeNat(),
  double: fc.double(),
  string: fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('__proto__')),
  bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
};

const messageOf = fc.letrec((tie) => {
  const fieldOf = ({ type, resolvedType, repeated, map, keyType }) => {
    const one = resolvedType?.fields ? tie(resolvedType.fullName) : scalars[resolvedType ? 'int32' : type];
    if (map) return fc.array(fc.tuple(scalars[keyType], one), { maxLength: 2 }).map(Object.fromEntries);
    return repeated ? fc.array(one, { maxLength: 2 }) : one;
  };
  return Object.fromEntries(
    Object.entries(fullNames).map(([name, fullName]) => {
      const fields = typeOf(name).fieldsArray.map((field) => [field.resolve().name, fieldOf(field)]);
      return [fullName, fc.record(Object.fromEntries(fields), { requiredKeys: [] })];
    }),
  );
});

const byLibrary = (name, bytes) => typeOf(name).toObject(typeOf(name).decode(bytes), { defaults: true, longs: Number });
const outcomeOf = (work) => {
  try {
    return work();
  } catch {
    return 'refused';
  }
};

test('every message is written and read as protobufjs does it, also when it comes twice', () => {
  for (const [name, fullName] of Object.entries(fullNames)) {
    const property = fc.property(messageOf[fullName], messageOf[fullName], (...messages) => {
      const written = messages.map((message) => encode(name, message));
      expect(written, name).toEqual(messages.map((message) => Buffer.from(typeOf(name).encode(message).finish())));
      for (const bytes of [written[0], Buffer.concat(written)])
        expect(decode(name, bytes), name).toEqual(byLibrary(name, bytes));
    });
    fc.assert(property, { seed, numRuns: 8 });
  }
});

test('damaged bytes are read or refused as protobufjs does it', () => {
  const outcomes = new Set();
  for (const name of ['ResultRequest', 'LiveSample', 'LeaderConfig']) {
    const property = fc.property(
      messageOf[fullNames[name]],
      fc.nat(),
      fc.nat(255),
      fc.boolean(),
      (message, at, byte, cut) => {
        const whole = encode(name, message);
        whole[at % whole.length] = byte;
        const bytes = cut ? whole.subarray(0, at % (whole.length + 1)) : whole;
        const outcome = outcomeOf(() => decode(name, bytes));
        outcomes.add(typeof outcome);
        expect(outcome).toEqual(outcomeOf(() => byLibrary(name, bytes)));
      },
    );
    fc.assert(property, { seed, numRuns: 150 });
  }
  expect(outcomes).toEqual(new Set(['string', 'object']));
});

test('numbers that another writer did not pack are read', () => {
  expect(decode('Burst', Buffer.from([32, 7, 32, 9])).sourceIds).toEqual([7, 9]);
});
