// Writes each message's encoder and decoder, over protobufjs's Reader and Writer. protobufjs would compile its own at
// every start, which is a quarter of an agent's, and they decode to class instances that must then be copied.

const [VARINT, EIGHT_BYTES, DELIMITED, FOUR_BYTES] = [0, 1, 2, 5];

const scalars = {
  bool: { wireType: VARINT, zero: 'false' },
  int32: { wireType: VARINT },
  uint32: { wireType: VARINT },
  int64: { wireType: VARINT, read: 'toNumber(r.int64())' },
  uint64: { wireType: VARINT, read: 'toNumber(r.uint64())' },
  double: { wireType: EIGHT_BYTES, differs: (value) => `!Object.is(${value}, 0)` },
  fixed32: { wireType: FOUR_BYTES },
  string: { wireType: DELIMITED, zero: '""', read: 'r.stringVerify()' },
  bytes: { wireType: DELIMITED, zero: 'util.newBuffer([])', differs: (value) => `${value}.length` },
};

const PRELUDE = `import protobuf from 'protobufjs/minimal.js';
const { util } = protobuf;
const toNumber = (long) => (typeof long === 'number' ? long : long.toNumber());
function within(r, read, target) {
  const outer = r.len, end = r.size() + r.pos;
  if (end > outer) throw RangeError('index out of range');
  r.len = end;
  const value = read(r, target ?? undefined);
  if (r.pos !== end) throw RangeError('index out of range');
  r.len = outer;
  return value;
}
function put(map, key, value) {
  if (key === '__proto__') util.makeProp(map, key);
  map[key] = value;
}`;

const tagOf = (id, wireType) => id * 8 + wireType;

/** How one value of a field is read and written. */
function codingOf({ type, resolvedType }, nameOf) {
  if (resolvedType?.fields) {
    const name = nameOf(resolvedType);
    return {
      wireType: DELIMITED,
      zero: 'null',
      empty: `decode${name}({})`,
      // A message that comes twice is merged.
      read: (before) => `within(r, decode${name}${before ? `, ${before}` : ''})`,
      write: (tag, value) => `encode${name}(${value}, w.uint32(${tag}).fork()).ldelim();`,
    };
  }
  const method = resolvedType ? 'int32' : type;
  if (!scalars[method]) throw new Error(`scripts/lib/wire-code.mjs does not know the type ${method}.`);
  const { wireType, zero = '0', read = `r.${method}()`, differs = (value) => `${value} !== ${zero}` } = scalars[method];
  return {
    wireType,
    zero,
    empty: zero,
    differs,
    read: () => read,
    write: (tag, value) => `w.uint32(${tag}).${method}(${value});`,
    writePacked: wireType === DELIMITED ? undefined : (tag, values) => `w.uint32(${tag}).${method}s(${values});`,
  };
}

function readFields(cases) {
  return `while (r.pos < r.len) {
  const tag = r.tag();
  switch (tag) {
${cases.map(([tag, statement]) => `    case ${tag}: ${statement} break;`).join('\n')}
    default: r.skipType(tag & 7, 0, tag >>> 3);
  }
}`;
}

function mapCode(field, own, value) {
  const key = codingOf({ type: field.keyType });
  const [tag, keyTag, valueTag] = [tagOf(field.id, DELIMITED), tagOf(1, key.wireType), tagOf(2, value.wireType)];
  const readEntry = readFields([
    [keyTag, `key = ${key.read()};`],
    [valueTag, `value = ${value.read('value')};`],
  ]);
  return {
    initial: '{}',
    cases: [
      [
        tag,
        `within(r, () => { let key = ${key.empty}, value = ${value.empty}; ${readEntry} put(${own}, key, value); });`,
      ],
    ],
    write: `for (const [key, value] of Object.entries(${own} ?? {})) {
  w.uint32(${tag}).fork(); ${key.write(keyTag, 'key')} ${value.write(valueTag, 'value')} w.ldelim();
}`,
  };
}

function fieldCode(field, nameOf) {
  const own = `m.${field.name}`;
  const coding = codingOf(field, nameOf);
  const [tag, packedTag] = [tagOf(field.id, coding.wireType), tagOf(field.id, DELIMITED)];
  if (field.map) return mapCode(field, own, coding);
  if (field.repeated) {
    const push = `${own}.push(${coding.read()});`;
    const unpack = [packedTag, `within(r, () => { while (r.pos < r.len) ${push} });`];
    return {
      initial: '[]',
      cases: [[tag, push], ...(coding.writePacked ? [unpack] : [])],
      write: `if (${own}?.length) ${coding.writePacked?.(packedTag, own) ?? `for (const item of ${own}) ${coding.write(tag, 'item')}`}`,
    };
  }
  const rivals = field.partOf?.oneof.filter((name) => name !== field.name) ?? [];
  const isWorthSending = coding.differs && !field.partOf ? ` && ${coding.differs(own)}` : '';
  return {
    initial: field.partOf ? undefined : coding.zero,
    cases: [[tag, `${own} = ${coding.read(own)};${rivals.map((name) => ` delete m.${name};`).join('')}`]],
    write: `if (${own} != null${isWorthSending}) ${coding.write(tag, own)}`,
  };
}

function messageCode(message, nameOf) {
  const fields = message.fieldsArray.map((field) => ({ name: field.name, id: field.id, ...fieldCode(field, nameOf) }));
  const defaults = fields.flatMap(({ name, initial }) => (initial ? `${name}: ${initial}` : []));
  const writes = fields.toSorted((a, b) => a.id - b.id).map(({ write }) => write);
  return `function decode${nameOf(message)}(r, m = { ${defaults.join(', ')} }) {
${readFields(fields.flatMap(({ cases }) => cases))}
return m;
}
function encode${nameOf(message)}(m, w) {
${writes.join('\n')}
return w;
}`;
}

export function wireCodeFor(messages, nameOf) {
  const table = (verb) => messages.map((message) => `${nameOf(message)}: ${verb}${nameOf(message)}`).join(', ');
  return [
    PRELUDE,
    ...messages.map((message) => messageCode(message, nameOf)),
    `export const decoders = { ${table('decode')} };`,
    `export const encoders = { ${table('encode')} };\n`,
  ].join('\n');
}

export const WIRE_TYPES = `import type { Reader, Writer } from 'protobufjs/minimal.js';
import type { Messages } from './messages.ts';
export const decoders: { [Name in keyof Messages]: (reader: Reader) => Messages[Name] };
export const encoders: Record<keyof Messages, (message: unknown, writer: Writer) => Writer>;
`;
