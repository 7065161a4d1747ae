import { formatBytes } from '../../src-shared/common/units.ts';
import {
  type Diagnostic,
  type FieldIssue,
  type FieldPath,
  isError,
} from '../../src-shared/model/experiment/diagnostic.ts';
import { create, type Init, type MessageName } from '../../src-shared/wire/codec.ts';
import type { Messages } from '../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { decodeText } from '../storage/decode-text.ts';
import { limits } from './limits.ts';
import { bind, type PlacedIssue } from './syntax/bind.ts';
import { locatorFor } from './syntax/locate.ts';
import { parseTree } from './syntax/tree.ts';

export interface ReadOptions<Message> {
  /** Checks the meaning. It is also given a message with mistakes in it, so that all problems show at once. */
  check?: (message: Message, written: Record<string, unknown>) => FieldIssue[];
  /** Says what the file is instead, if its top-level names show it to be of another kind. */
  otherKind?: (names: readonly string[]) => string | undefined;
}

export interface MessageReading<Message> {
  /** Null if the text could not be read whole. Errors of meaning leave it in place. */
  message: Message | null;
  /** In the order of the text. */
  diagnostics: Diagnostic[];
  /** Only the fields that the text gives, so that a written 0 can be told from an absent field. */
  written: Record<string, unknown>;
  /** `diagnostics`, together with findings that were made later. */
  diagnosticsWith(later: readonly FieldIssue[]): Diagnostic[];
}

function withLines(text: string, findings: readonly PlacedIssue[]): Diagnostic[] {
  const lineEnds = /\r\n?|\n/g;
  let line = 1;
  let lineStart = 0;
  let next = lineEnds.exec(text);
  return findings
    .toSorted((a, b) => a.start - b.start)
    .map((finding) => {
      for (; next && lineEnds.lastIndex <= finding.start; next = lineEnds.exec(text)) {
        line++;
        lineStart = lineEnds.lastIndex;
      }
      return { ...finding, line, column: finding.start - lineStart + 1 };
    });
}

/** Keeps the first so many of each severity. The one after them says that there are more. */
function capped<Kind extends FieldIssue>(findings: readonly Kind[]): Kind[] {
  const counts = { error: 0, warning: 0 };
  return findings.flatMap((finding) => {
    const count = ++counts[finding.severity];
    if (count <= limits.diagnostics) return [finding];
    const message = `There are more ${finding.severity}s. Only the first ${limits.diagnostics} are listed.`;
    return count === limits.diagnostics + 1 ? [{ ...finding, message }] : [];
  });
}

/** A finding about a stand-in value, or about its neighbour in a small message, is likely a false alarm. */
function restsOn(unread: FieldPath, { path }: FieldIssue): boolean {
  const startsWith = (whole: FieldPath, part: FieldPath) => part.every((step, index) => step === whole[index]);
  const isNeighbour = unread.length > 4 && startsWith(path, unread.slice(0, -1));
  return startsWith(path, unread) || isNeighbour;
}

function refusal(message: string): MessageReading<never> {
  const diagnostics: Diagnostic[] = [{ severity: 'error', message, path: [], start: 0, end: 0, line: 1, column: 1 }];
  return { message: null, diagnostics, written: {}, diagnosticsWith: () => diagnostics };
}

/** Reads any message of the schema from text format or ProtoJSON, and places every problem in the text. */
export function readMessage<Name extends MessageName>(
  name: Name,
  source: Uint8Array | string,
  { check, otherKind }: ReadOptions<Messages[Name]> = {},
): MessageReading<Messages[Name]> {
  if (source.length > limits.fileBytes)
    return refusal(`The file is over the limit of ${formatBytes(limits.fileBytes)}.`);
  const text = typeof source === 'string' ? source : decodeText(source);
  const tree = parseTree(text);
  // oxlint-disable-next-line no-control-regex -- control characters are what tells a binary file
  if (!tree.shapeIsSure && /[\0-\x08]/.test(text)) return refusal('This is a binary file, not text format or JSON.');
  if (tree.root.entries.length === 0 && tree.mistakes.length === 0) return refusal('The file has no settings in it.');
  const kind = otherKind?.(tree.root.entries.map((entry) => entry.name));
  if (kind) return refusal(kind);

  const type = typeOf(name);
  const binding = bind(tree, type);
  const mistakes = tree.mistakes.map((mistake): PlacedIssue => ({ ...mistake, severity: 'error', path: [] }));
  const ofForm = [...mistakes, ...binding.findings];
  const message = create(name, binding.message as Init<Messages[Name]>);
  const locate = locatorFor(tree, type);
  const placed = (finding: FieldIssue): PlacedIssue => ({ ...finding, ...locate(finding.path) });
  const ofMeaning = (tree.shapeIsSure && check ? capped(check(message, binding.message)) : [])
    .filter((finding) => !binding.unread.some((path) => restsOn(path, finding)))
    .map(placed);
  const diagnosticsWith = (later: readonly FieldIssue[]) =>
    withLines(text, capped([...ofForm, ...ofMeaning, ...capped(later).map(placed)]));
  return {
    message: ofForm.some(isError) ? null : message,
    diagnostics: diagnosticsWith([]),
    written: binding.message,
    diagnosticsWith,
  };
}
