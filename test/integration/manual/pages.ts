// Reads the manual: its pages, and the links, commands and files that they show.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { projectRoot } from '../../support/cli.ts';

export interface Page {
  path: string;
  text: string;
}

export interface Example {
  /** `file:line`. */
  place: string;
  text: string;
  /** The fence's language, or `inline` for code within a sentence or a table. */
  kind: string;
}

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

const placeIn = ({ path, text }: Page, index: number) => `${path}:${text.slice(0, index).split('\n').length}`;
const blank = (text: string) => text.replaceAll(/./g, ' ');
const prose = ({ text }: Page) => text.replaceAll(FENCED, blank);
const pageAt = (path: string): Page => ({ path, text: readFileSync(join(projectRoot, path), 'utf8') });

export function linksOf(page: Page): { place: string; file: string; anchor?: string }[] {
  const links = prose(page)
    .replaceAll(/`[^`]*`/g, blank)
    .matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...links].map(({ 1: file, 2: anchor, index }) => ({
    place: placeIn(page, index),
    file: file ? normalize(join(dirname(page.path), file)) : page.path,
    anchor,
  }));
}

/** The README, and then the others in the order of its table. */
export function manual(): Page[] {
  const readme = pageAt('README.md');
  const docs = readdirSync(join(projectRoot, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
  const table = { ...readme, text: readme.text.slice(readme.text.indexOf('## Manual')) };
  const all = [...docs, 'CONTRIBUTING.md'];
  const listed = linksOf(table).flatMap(({ file }) => (all.includes(file) ? file : []));
  return [readme, ...[...new Set([...listed, ...all])].map(pageAt)];
}

/** As GitHub makes them. */
function anchorsOf(page: Page): string[] {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
}

export function brokenLinks(page: Page): string[] {
  return linksOf(page).flatMap(({ place, file, anchor }) => {
    if (!existsSync(join(projectRoot, file))) return `${place}: there is no ${file}`;
    if (anchor === undefined || anchorsOf(file === page.path ? page : pageAt(file)).includes(anchor)) return [];
    return `${place}: ${file} has no heading #${anchor}`;
  });
}

export function blocksOf(page: Page): Example[] {
  return [...page.text.matchAll(FENCED)].map(({ 1: kind, 2: text, index }) => ({
    place: placeIn(page, index),
    kind,
    text,
  }));
}

/** Each line of an `sh` block, each line after a prompt in a `console` block, and all inline code. */
export function commandsOf(page: Page): Example[] {
  const fenced = blocksOf(page).flatMap(({ text, ...block }) => {
    const lines = text.replaceAll('\\\n', ' ').split('\n');
    const typed = block.kind === 'sh' ? lines : lines.map((line) => /^\w*\$ (.*)/.exec(line)?.[1] ?? '');
    return typed.filter((line) => /^\s*[^#\s]/.test(line)).map((line) => ({ ...block, text: line }));
  });
  const inline = [...prose(page).matchAll(/`([^`]+)`/g)].map(({ 1: text, index }) => ({
    place: placeIn(page, index),
    kind: 'inline',
    text,
  }));
  return [...fenced, ...inline];
}

/** The flags in the first column of each table whose heading begins with "Flag". */
export function tabledFlagsOf(page: Page): { place: string; flag: string }[] {
  return [...page.text.matchAll(/^\| Flag.*\n(?:\|.*\n)+/gm)].flatMap(({ 0: table, index }) =>
    table
      .split('\n')
      .flatMap((row) => row.split('|')[1]?.match(/--[\w-]*\w/g) ?? [])
      .map((flag) => ({ place: placeIn(page, index), flag })),
  );
}

/** A shell's words, up to a comment, a redirection or a pipe. */
export function wordsOf(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? [];
  const end = words.findIndex((word) => /^([#>|;]|&&)/.test(word));
  return words.slice(0, end < 0 ? undefined : end).map((word) => word.replaceAll(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

/** What the line gives to VerbsLab, if it starts it. `wrapper` is what stands before, such as `salloc`. */
export function invocationIn(line: string): { args: string[]; wrapper: string[] } | undefined {
  const words = wordsOf(line);
  const start = words.findIndex((word, at) => word === 'npm' && words[at + 1] === 'start');
  if (start >= 0) return { args: words.slice(start + 3), wrapper: words.slice(0, start) };
  const own = words.findIndex(
    (word, at) =>
      /^(\S*\/)?verbslab\.cjs$/.test(word) ||
      (word === 'verbslab' && (at === 0 || /^(npx|salloc|\w+=.*)$/.test(words[0]))),
  );
  if (own >= 0) return { args: words.slice(own + 1), wrapper: words.slice(0, own) };
  const inner = words
    .filter((word) => word.includes(' '))
    .map(invocationIn)
    .find(Boolean);
  return inner && { args: inner.args, wrapper: words.slice(0, 1) };
}
