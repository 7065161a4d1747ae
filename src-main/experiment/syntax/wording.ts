export { closestName } from '../../../src-shared/common/closest-name.ts';

const LONGEST_QUOTE = 48;

/** The user's own text inside a message: short, and with nothing that a terminal would act on. */
export function quoted(text: string): string {
  const short = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text;
  const visible = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return `'${short.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, visible)}'`;
}

/** "a, b or c". */
export function oneOf(choices: readonly string[]): string {
  return choices.length < 2 ? choices.join('') : `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
}
