// Just enough reading of a half-typed text to know which field a position is in. Main does the real parsing.
import { configFields, fieldAt, type SchemaField } from '../schema.ts';

export const STRING = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;
const TOKEN = new RegExp(`#.*|${STRING.source}|[\\w.+-]+|\\S`, 'g');

interface Level {
  /** The field whose value this bracket opened. */
  name: string;
  isList: boolean;
  written: string[];
}

export interface Surroundings {
  /** The fields of the message that the position is in. */
  fields: SchemaField[];
  /** The names written in that message so far. */
  written: string[];
  /** Set where a value is due. */
  valueOf?: SchemaField;
  isJson: boolean;
  /** In a comment or a string. */
  isInProse: boolean;
}

/** Takes the text up to the position. */
export function surroundings(before: string, topFields = configFields): Surroundings {
  const root: Level = { name: '', isList: false, written: [] };
  const levels: Level[] = [];
  let name = '';
  let afterColon = false;
  let isInProse = false;
  for (const { 0: token, index } of before.matchAll(TOKEN)) {
    const level = levels.at(-1) ?? root;
    const isOpenString = /^["']/.test(token) && (token.length === 1 || token.at(-1) !== token[0]);
    isInProse = (token.startsWith('#') || isOpenString) && index + token.length === before.length;
    if (token.startsWith('#')) continue;
    if ('{<['.includes(token)) levels.push({ name: level.isList ? '' : name, isList: token === '[', written: [] });
    else if ('}>]'.includes(token)) levels.pop();
    else if (/^["'\w]/.test(token) && !afterColon && !level.isList) {
      name = token.replaceAll('"', '');
      level.written.push(name);
    }
    afterColon = token === ':';
  }
  const path = levels.map((level) => level.name).filter(Boolean);
  const { isList, written } = levels.at(-1) ?? root;
  const around = fieldAt(path, topFields);
  return {
    fields: isList ? [] : ((path.length === 0 ? topFields : around?.fields) ?? []),
    written,
    valueOf: isList ? around : afterColon ? fieldAt([...path, name], topFields) : undefined,
    isJson: levels[0]?.name === '',
    isInProse,
  };
}
