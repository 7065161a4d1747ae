// The only way to make markup. Whatever is put into the template is text, unless it is markup already.

class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

/** Null, undefined and false leave nothing. */
export type Content = Markup | string | number | null | undefined | false | readonly Content[];

// Control characters but tabs and line ends, and the marks that reorder text.
const UNPRINTABLE = /[^\P{Cc}\t\r\n]|[\u202a-\u202e\u2066-\u2069]/gu;

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === null || content === undefined || content === false) return '';
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return String(content)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(UNPRINTABLE, '\ufffd');
}

/** Safe for text and for quoted attributes, but not for an address or a style. */
export function html(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(template.map((piece, index) => piece + sourceOf(contents[index])).join(''));
}
