// Reads a syntax tree as a message of the schema.
import type protobuf from 'protobufjs/light.js';
import type { FieldIssue, FieldPath } from '../../../src-shared/model/experiment/diagnostic.ts';
import { limits } from '../limits.ts';
import { findField, isDuration, mapEntryType, markOf, messageTypeOf, snakeName } from './fields.ts';
import { followerNameIn, holdsFollowers } from './follower-names.ts';
import { type Reading, readJsonString, readScalar, type Scalar } from './scalars.ts';
import type { Span } from './tokens.ts';
import type { Entry, Format, Item, MessageNode, Tree } from './tree.ts';
import { closestName, oneOf, quoted } from './wording.ts';

export type PlacedIssue = FieldIssue & Span;

export interface Binding {
  message: Record<string, unknown>;
  findings: PlacedIssue[];
  /** Fields whose values could not be read, and hold stand-ins. */
  unread: FieldPath[];
}

/** The names that lead from a message down to the nearest one that has this field. */
function wayDownTo(name: string, from: protobuf.Type): string[] | undefined {
  const ways = new Map<protobuf.Type, string[]>([[from, []]]);
  for (const [type, way] of ways) {
    if (findField(type, name)) return way;
    for (const field of type.fieldsArray) {
      const inner = messageTypeOf(field);
      if (inner && !ways.has(inner)) ways.set(inner, [...way, snakeName(field)]);
    }
  }
  return undefined;
}

/** How the names in a config become ids, which is known once all of it has been read. */
interface Naming {
  ids: ReadonlyMap<string, number>;
  /** The config itself says which host has which id. */
  allowsNumbers: boolean;
}

const CAMPAIGN_BASE = '.verbslab.Campaign.base';

class Binder {
  readonly findings: PlacedIssue[] = [];
  readonly unread: FieldPath[] = [];
  /** The hosts that stand in place of ids, in the order of the text. */
  readonly names = new Set<string>();
  private readonly counts = { error: 0, warning: 0 };
  /** Long files repeat a few values many times. */
  private readonly readings = new Map<protobuf.Field, Map<string, Reading>>();

  constructor(
    private readonly format: Format,
    private readonly rootType: protobuf.Type,
    private readonly naming?: Naming,
  ) {}

  private get isFull(): boolean {
    return this.counts.error > limits.diagnostics;
  }

  private report(
    { start, end }: Span,
    path: FieldPath,
    message: string,
    severity: FieldIssue['severity'] = 'error',
  ): void {
    if (this.counts[severity]++ <= limits.diagnostics) this.findings.push({ severity, message, path, start, end });
  }

  private refuse(item: Item, path: FieldPath, message: string): void {
    this.report(markOf(item), path, message);
    this.unread.push(path);
  }

  private spell(field: protobuf.Field): string {
    return this.format === 'json' ? field.name : snakeName(field);
  }

  message(node: MessageNode, type: protobuf.Type, path: FieldPath): Record<string, unknown> {
    const message: Record<string, unknown> = {};
    for (const entry of node.entries) {
      if (this.isFull) break;
      const known = findField(type, entry.name);
      const field = known ?? this.guessField(entry, type, path);
      if (!field || (this.format === 'json' && entry.value.kind === 'scalar' && entry.value.text === 'null')) continue;
      const here = [...path, snakeName(field)];
      const given = Object.hasOwn(message, field.name);
      const rival = field.partOf?.fieldsArray.find((other) => other !== field && Object.hasOwn(message, other.name));
      if (given && (this.format === 'json' || !(field.repeated || field.map))) {
        if (known) this.report(markOf(entry), here, `${this.spell(field)} is given twice. Keep one.`);
      } else if (rival) {
        this.report(markOf(entry), here, `${this.spell(field)} cannot stand beside ${this.spell(rival)}. Keep one.`);
      } else if (field.map) {
        this.addToMap((message[field.name] ??= Object.create(null)) as Record<string, unknown>, entry, field, here);
      } else if (field.repeated) {
        this.addToList((message[field.name] ??= []) as unknown[], entry, field, here);
      } else {
        message[field.name] = this.value(entry, field, here);
      }
    }
    return message;
  }

  /** Reports an unknown name. A misspelt field is then read as the one that was meant, which saves false alarms. */
  private guessField(
    { name, start, nameEnd }: Entry,
    type: protobuf.Type,
    path: FieldPath,
  ): protobuf.Field | undefined {
    const say = (advice: string) =>
      this.report({ start, end: nameEnd }, path, `There is no field ${quoted(name)} here. ${advice}`);
    const below = wayDownTo(name, type);
    const home = below ?? wayDownTo(name, this.rootType);
    const names = type.fieldsArray.map((field) => this.spell(field));
    const meant = closestName(name, names);
    // A name that exists elsewhere is misplaced, unless a neighbour differs from it only by a letter or so.
    if (meant && (!home || Math.abs(meant.length - name.length) <= 1)) {
      say(`Did you mean ${meant}?`);
      return findField(type, meant);
    }
    if (!home) say(`Choose from ${oneOf(names)}.`);
    else say(home.length > 0 ? `It belongs inside ${home.join('.')}.` : 'It belongs at the top level.');
    return undefined;
  }

  private addToList(list: unknown[], entry: Entry, field: protobuf.Field, path: FieldPath): void {
    if (this.format === 'json' && entry.value.kind !== 'list') {
      this.report(markOf(entry), path, `${field.name} needs a list, in square brackets.`);
    }
    for (const item of entry.value.kind === 'list' ? entry.value.items : [entry]) {
      if (!this.isFull) list.push(this.value(item, field, [...path, list.length]));
    }
  }

  private addToMap(map: Record<string, unknown>, entry: Entry, field: protobuf.Field, path: FieldPath): void {
    const type = mapEntryType(field);
    const [keyField, valueField] = type.fieldsArray as [protobuf.Field, protobuf.Field];
    const add = (item: Item, key: Scalar, value: unknown) => {
      const here = [...path, String(key)];
      if (String(key) in map)
        this.report(markOf(item), here, `The key ${quoted(String(key))} is given twice. Keep one.`);
      else map[String(key)] = value;
    };
    if (this.format === 'json') {
      if (entry.value.kind !== 'message') return this.refuse(entry, path, `${field.name} needs an object.`);
      for (const pair of entry.value.entries) {
        const key = this.scalar(pair, JSON.stringify(pair.name), keyField, path);
        add(pair, key, this.value(pair, valueField, [...path, pair.name]));
      }
      return;
    }
    for (const item of entry.value.kind === 'list' ? entry.value.items : [entry]) {
      if (item.value.kind === 'message') {
        const blank = (of: protobuf.Field) => (of.type === 'string' ? '' : 0);
        const { key = blank(keyField), value = blank(valueField) } = this.message(item.value, type, path);
        add(item, key as Scalar, value);
      } else {
        this.refuse(item, path, `${snakeName(field)} needs { key: ... value: ... }.`);
      }
    }
  }

  private value(item: Item, field: protobuf.Field, path: FieldPath): unknown {
    const node = item.value;
    const type = messageTypeOf(field);
    if (type && node.kind === 'message')
      return field.fullName === CAMPAIGN_BASE ? this.wholeConfig(node, type, path) : this.message(node, type, path);
    if (!type && node.kind === 'scalar' && node.text !== '') return this.scalar(item, node.text, field, path);
    if (type?.fullName.startsWith('.google.protobuf.') && node.kind === 'scalar' && this.format === 'json') {
      const message = readJsonString(type, node.text);
      if (message) return message;
    }
    this.refuse(item, path, `${this.spell(field)} ${this.shapeAdvice(item, type)}`);
    return type ? {} : field.typeDefault;
  }

  /** It names its hosts as it would in a file of its own. */
  private wholeConfig(root: MessageNode, type: protobuf.Type, path: FieldPath): Record<string, unknown> {
    const { message, findings, unread } = bind({ root, format: this.format }, type);
    for (const one of findings) this.report(one, [...path, ...one.path], one.message, one.severity);
    this.unread.push(...unread.map((inner) => [...path, ...inner]));
    return message;
  }

  private shapeAdvice({ value }: Item, type: protobuf.Type | undefined): string {
    if (value.kind === 'list') return 'takes one value, not a list.';
    if (!type) return value.kind === 'message' ? 'takes a plain value, without braces.' : 'has no value.';
    if (!isDuration(type)) return "needs its fields between '{' and '}'.";
    return `needs a duration, such as ${this.format === 'json' ? '"1.5s"' : '{ seconds: 1 nanos: 500000000 }'}.`;
  }

  /** Undefined for a number that may stand. */
  private followerId(item: Item, text: string, path: FieldPath): number | undefined {
    const { naming } = this;
    const name = followerNameIn(text, this.format);
    if (name !== undefined) this.names.add(name);
    if (!naming) return name === undefined ? undefined : 0;
    if (name === undefined && naming.allowsNumbers) return undefined;
    const id = naming.ids.get(name ?? '');
    if (id !== undefined) return id;
    const mixed = 'This config names hosts, so a number would be unclear. Name this one too, in quotes.';
    this.refuse(item, path, name === undefined ? mixed : `follower_alias_to_id has no ${quoted(name)}.`);
    return 0;
  }

  private scalar(item: Item, text: string, field: protobuf.Field, path: FieldPath): Scalar {
    if (this.isFull) return 0;
    const id =
      this.rootType.name === 'Experiment' && holdsFollowers(field) ? this.followerId(item, text, path) : undefined;
    if (id !== undefined) return id;
    const known = this.readings.get(field) ?? new Map<string, Reading>();
    const reading = known.get(text) ?? readScalar(field, text, this.format);
    this.readings.set(field, known.set(text, reading));
    if (reading.warning) this.report(item.value, path, `${this.spell(field)} ${reading.warning}`, 'warning');
    if (reading.error) this.report(item.value, path, `${this.spell(field)} ${reading.error}`);
    if (reading.error && !reading.guessed) this.unread.push(path);
    return reading.value;
  }
}

export function bind({ root, format }: Pick<Tree, 'root' | 'format'>, type: protobuf.Type): Binding {
  const binder = new Binder(format, type);
  const message = binder.message(root, type, []);
  if (binder.names.size === 0) return { message, findings: binder.findings, unread: binder.unread };

  const aliases = Object.entries((message.followerAliasToId ?? {}) as Record<string, number>);
  const listed = (message.followerNames ?? []) as string[];
  const followerNames =
    aliases.length > 0 ? listed : [...listed, ...[...binder.names].filter((name) => !listed.includes(name))];
  const ids = new Map(aliases.length > 0 ? aliases : followerNames.map((name, id) => [name, id]));
  const again = new Binder(format, type, { ids, allowsNumbers: aliases.length + listed.length > 0 });
  return {
    message: { ...again.message(root, type, []), followerNames },
    findings: again.findings,
    unread: again.unread,
  };
}
