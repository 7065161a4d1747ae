// What sinfo and `scontrol show node` print, and topology.conf.

import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { splitOutside } from '../../experiment/host-ranges.ts';
import { at, type HostSettings, hostSetting } from '../field-values.ts';
import { type Collector, type Line, noSuchGroup, rowsBelow } from './collector.ts';

/** sinfo's marks are for not responding, powered down, powering up and powering down. */
const UNREACHABLE = /(^|\+)(down|futr|future|not_responding|pow(er(ed|ing)?)?_(dn|down|up))|[*~#%](\+|$)/i;
const DRAINED = /drain|drng|fail|maint|inval/i;
const BUSY = /alloc|mix|comp|drng|draining/i;

const PAIR = /(?:^|\s)(\w+) ?=("[^"]*"|\S*)/g;

/** The titles that `sinfo -h` and `sinfo -hN` leave off. */
const HEADERLESS: [RegExp, string][] = [
  [/^\S+\s+(up|down|drain|inact)\s+\S+\s+\d+\s+\S+(\s+\S+)?$/, 'PARTITION AVAIL TIMELIMIT NODES STATE NODELIST'],
  [/^\S+\s+1\s+\S+\s+(idle|alloc|mix|comp|down|drain|drng|resv|maint|plnd|unk)\W?$/, 'NODELIST NODES PARTITION STATE'],
];

function namesIn(hostlist: string, collector: Collector): string[] {
  return splitOutside(hostlist, /,/).flatMap((pattern) => collector.expand(pattern).map(({ name }) => name));
}

/** A drained node stays, since nodes are drained in order to be tested. */
function addNode(name: string, state: string, settings: HostSettings, collector: Collector): void {
  if (UNREACHABLE.test(state)) return collector.noteHost(`Left out, since Slurm's state is ${state}`, name);
  if (DRAINED.test(state)) collector.noteHost('Kept, though drained or in maintenance', name);
  if (BUSY.test(state)) collector.noteHost('Kept, though running jobs', name);
  collector.merge({ name, ...settings });
}

function isSinfoHeader({ text }: Line): boolean {
  return (
    !/[a-z,;|]/.test(text) &&
    // A spreadsheet may have such titles too.
    (!text.includes('\t') || /\bNODES\b/.test(text)) &&
    /(^|\s)(NODELIST|HOSTNAMES)(\s|$)/.test(text) &&
    /(^|\s)(STATE|PARTITION|REASON)(\s|$)/.test(text)
  );
}

function impliedHeader([first]: readonly Line[]): string | undefined {
  return HEADERLESS.find(([row]) => row.test(first?.text ?? ''))?.[1];
}

export function looksLikeSinfo(lines: readonly Line[]): boolean {
  return lines.some(isSinfoHeader) || impliedHeader(lines) !== undefined;
}

/** With `wanted`, only that partition's nodes. */
export function readSinfo(lines: readonly Line[], collector: Collector, wanted: string | undefined): void {
  const { header = impliedHeader(lines), rows } = rowsBelow(lines, isSinfoHeader, collector);
  if (!header) throw inputError("It lacks sinfo's header, with NODELIST and STATE or PARTITION.");
  const titles = header.split(/\s+/);
  const nodesTitle = titles.includes('NODELIST') ? 'NODELIST' : 'HOSTNAMES';
  const partitions = new Set<string>();
  for (const { place, text } of rows) {
    const words = text.split(/\s+/);
    // A reason has spaces and a reservation may be blank, so what follows either is counted from the right.
    const cell = (title: string): string | undefined => {
      const index = titles.indexOf(title);
      const isAfterGap = titles.slice(0, Math.max(index, 0)).some((one) => /^(REASON|RESERVATION)$/.test(one));
      return isAfterGap ? words.at(index - titles.length) : words[index];
    };
    const partition = cell('PARTITION')?.replace(/\*$/, '');
    if (partition) partitions.add(partition);
    if (cell('NODES') === '0' || (wanted !== undefined && partition !== wanted)) continue;
    at(place, () => {
      if (words.length < titles.filter((title) => title !== 'RESERVATION').length)
        throw inputError(`It has ${counted(words.length, 'cell')}, and the header has ${titles.length}.`);
      const names = namesIn(cell(nodesTitle) ?? '', collector);
      // sinfo writes large counts as 2K.
      if (titles.includes('NODES') && !cell('NODES')?.endsWith('K') && Number(cell('NODES')) !== names.length) {
        throw inputError(
          `It names ${counted(names.length, 'node')}, and NODES says ${quotedName(cell('NODES') ?? '')}.`,
          'The list of nodes may have been cut short. Print it in a wider column.',
        );
      }
      for (const name of names) addNode(name, cell('STATE') ?? '', {}, collector);
    });
  }
  if (wanted !== undefined && !partitions.has(wanted)) throw noSuchGroup('partition', wanted, partitions);
}

/** Keys are in lower case. The first of each holds, since a reason or a comment may hold anything. */
function addPairs(pairs: Map<string, string>, text: string): Map<string, string> {
  for (const [, key = '', value = ''] of text.matchAll(PAIR)) {
    if (!pairs.has(key.toLowerCase())) pairs.set(key.toLowerCase(), value.replace(/^"(.*)"$|^\(null\)$/, '$1'));
  }
  return pairs;
}

/** Slurm's files go on in the next line after a backslash. */
function joined(lines: readonly Line[]): Line[] {
  const whole: Line[] = [];
  let open: Line | undefined;
  for (const { place, text } of lines) {
    const line = open ?? { place, text: '' };
    if (!open) whole.push(line);
    line.text += text.replace(/\\$/, '');
    open = text.endsWith('\\') ? line : undefined;
  }
  return whole;
}

export function looksLikeScontrol(lines: readonly Line[]): boolean {
  return lines.some(({ text }) => /^NodeName=/i.test(text));
}

/** slurm.conf names its nodes with the same keys. */
export function readScontrol(lines: readonly Line[], collector: Collector): void {
  const nodes: { place: string; pairs: Map<string, string> }[] = [];
  let open: Map<string, string> | undefined;
  for (const { place, text } of joined(lines)) {
    if (/^NodeName=/i.test(text)) {
      open = new Map();
      nodes.push({ place, pairs: open });
    } else if (/^(PartitionName|NodeSet|DownNodes|FrontendName)=/i.test(text)) open = undefined;
    else if (/^Include\s/i.test(text)) collector.note(`Nothing was read for ${quotedName(text)}.`);
    if (open) addPairs(open, text);
  }
  for (const { place, pairs } of nodes.filter((node) => node.pairs.get('nodename')?.toUpperCase() !== 'DEFAULT')) {
    at(place, () => {
      const names = namesIn(pairs.get('nodename') ?? '', collector);
      const addresses = namesIn(pairs.get('nodeaddr') || pairs.get('nodehostname') || '', collector);
      if (addresses.length > 0 && addresses.length !== names.length)
        throw inputError(`It names ${counted(names.length, 'node')}, and has addresses for ${addresses.length}.`);
      names.forEach((name, index) => {
        const address = addresses[index] ?? name;
        if (address !== name) collector.note("SSH connects to a node's NodeAddr, or else to its NodeHostName.");
        addNode(name, pairs.get('state') ?? '', address === name ? {} : hostSetting('hostname', address), collector);
      });
    });
  }
}

export function looksLikeTopology(lines: readonly Line[]): boolean {
  return lines.some(({ text }) => /^(Switch|Block)Name ?=/i.test(text));
}

/** Also what `scontrol show topology` prints. */
export function readTopology(lines: readonly Line[], collector: Collector): void {
  for (const { place, text } of joined(lines)) {
    const tight = text.replace(/([=,]) +(?![^\s=]*=)/g, '$1');
    const pairs = addPairs(new Map(), tight);
    const stray = tight.replace(PAIR, '').trim();
    const group = pairs.get('switchname') ?? pairs.get('blockname');
    at(place, () => {
      if (group === undefined) {
        if (!pairs.has('blocksizes')) collector.note(`Nothing was read for ${quotedName(text)}.`);
      } else if (stray !== '') throw inputError(`${quotedName(stray)} is not of the form name=value.`);
      else if (!pairs.get('switches')) {
        // scontrol prints the nodes below a spine too, and that is not their leaf.
        if (!pairs.has('nodes') && pairs.has('switchname'))
          throw inputError(`The switch ${quotedName(group)} has neither Nodes nor Switches.`);
        const settings = hostSetting('group', group);
        for (const name of namesIn(pairs.get('nodes') ?? '', collector)) collector.merge({ name, ...settings });
      }
    });
  }
}
