// A program prints the fields that its schema lacks by number, as VerbsMarks prints `7 { 2: 18738940 }` for max_latency.
import textformat from 'protobufjs/ext/textformat.js';
import protobuf from 'protobufjs/light.js';
import { findField, messageTypeOf } from '../../experiment/syntax/fields.ts';
import { type Token, Tokenizer } from '../../experiment/syntax/tokens.ts';

const [VARINT, EIGHT_BYTES, DELIMITED, FOUR_BYTES] = [0, 1, 2, 5];
const bytesHolder = protobuf.Type.fromJSON('Bytes', { fields: { value: { id: 1, type: 'bytes' } } });
new protobuf.Root().add(bytesHolder);

const isNumber = ({ text }: Token): boolean => /^[1-9]\d{0,8}$/.test(text);

function halvesOf(text: string): protobuf.Long {
  const value = BigInt(text);
  return { low: Number(BigInt.asIntN(32, value)), high: Number(BigInt.asIntN(32, value >> 32n)), unsigned: true };
}

/** Puts a numbered field back into wire format, which its spelling tells. Gives its last token. */
function writeField(writer: protobuf.Writer, number: Token, mark: Token, tokens: Tokenizer): Token {
  const value = mark.text === ':' ? tokens.next() : mark;
  const tagged = (wireType: number) => writer.uint32(Number(number.text) * 8 + wireType);
  if (!isNumber(number)) throw new Error(`a field that has only a number holds '${number.text}'`);
  if (value.text === '{') {
    tagged(DELIMITED).fork();
    let token = tokens.next();
    for (; token.text !== '}'; token = tokens.next()) writeField(writer, token, tokens.next(), tokens);
    writer.ldelim();
    return token;
  }
  if (value.kind === 'string') {
    const holder = textformat.fromText(bytesHolder, `value: ${value.text}`);
    tagged(DELIMITED).bytes(Reflect.get(holder, 'value') as Uint8Array);
  } else if (/^0x[\da-f]{16}$/i.test(value.text)) tagged(EIGHT_BYTES).fixed64(halvesOf(value.text));
  else if (/^0x[\da-f]{8}$/i.test(value.text)) tagged(FOUR_BYTES).fixed32(Number(value.text));
  else if (/^\d{1,20}$/.test(value.text)) tagged(VARINT).uint64(halvesOf(value.text));
  else throw new Error(`field ${number.text} cannot be '${value.text}'`);
  return value;
}

/** Names the numbered fields that our schema has, and drops the others, as reading the binary form would. */
export function withFieldsNamed(text: string, root: protobuf.Type): string {
  if (!/(?:^|[\s{])\d+ *[:{]/.test(text)) return text;
  const tokens = new Tokenizer(text);
  const within: (protobuf.Type | undefined)[] = [root];
  const pieces: string[] = [];
  let copiedTo = 0;
  let name: Token | undefined;
  for (let last = tokens.next(), token = tokens.next(); token.kind !== 'end'; last = token, token = tokens.next()) {
    const type = within.at(-1);
    const followsName = last.kind === 'word' && (token.text === ':' || token.text === '{');
    if (followsName) name = last;
    if (followsName && isNumber(last)) {
      const writer = protobuf.Writer.create();
      token = writeField(writer, last, token, tokens);
      const named = type ? textformat.toText(type, type.decode(writer.finish())) : '';
      // The lines stay where they are, so that a later mistake is placed rightly.
      const lineEnds = text.slice(last.start, token.end).replace(/[^\n]/g, '');
      pieces.push(text.slice(copiedTo, last.start), named.replaceAll('\n', ' '), lineEnds);
      copiedTo = token.end;
    } else if (token.text === '{') {
      const field = type && name && findField(type, name.text);
      within.push(field && messageTypeOf(field));
    } else if (token.text === '}') {
      within.pop();
    }
  }
  return pieces.join('') + text.slice(copiedTo);
}
