// What `kubectl get nodes` prints.

import { isIP } from 'node:net';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { at, hostName } from '../field-values.ts';
import { type Collector, type Line, rowsBelow } from './collector.ts';
import { groupAt, type Whereabouts, whereabouts } from './host-groups.ts';

const STATUS = /^(Ready|NotReady|Unknown)(,\w+)*$/;
const WITHOUT_HEADER = /^\S+\s+(Ready|NotReady|Unknown)\S*\s+\S+\s+\S+\s+v\d/;
const NAME_ALONE = /^node\/(\S+)$/;

const isHeader = ({ text }: Line): boolean => /^NAME\s+STATUS\s+(ROLES|AGE)(\s|$)/.test(text);

export function looksLikeKubectl(lines: readonly Line[]): boolean {
  const first = lines[0]?.text ?? '';
  return lines.some(isHeader) || WITHOUT_HEADER.test(first) || NAME_ALONE.test(first);
}

/** From the columns of `-L` and `--show-labels`, which may be blank, and follow cells that hold spaces. */
function labelsOf(row: string, header: string): Whereabouts {
  const place: Whereabouts = {};
  for (const { 0: title, index } of header.matchAll(/\S+/g)) {
    const cell = (row[index - 1] === ' ' && /^\S+/.exec(row.slice(index))?.[0]) || '';
    const labels = title === 'LABELS' ? cell.split(',').map((label) => label.split('=')) : [[title, cell]];
    for (const [key = '', value = ''] of labels) Object.assign(place, whereabouts(key.replace(/.*\//, ''), value));
  }
  return place;
}

export function readKubectl(lines: readonly Line[], collector: Collector): void {
  const { header = '', rows } = rowsBelow(lines, isHeader, collector);
  for (const { place, text } of rows) {
    at(place, () => {
      const alone = NAME_ALONE.exec(text)?.[1];
      if (alone) return collector.add({ name: hostName(alone) });
      const [name = '', status = '', roles = '', , , address = ''] = text.split(/\s+/);
      if (!STATUS.test(status)) throw inputError(`${quotedName(text)} is not a node's name and its status.`);
      if (!status.startsWith('Ready')) return collector.noteHost(`Left out, since the status is ${status}`, name);
      if (status.includes('SchedulingDisabled')) collector.noteHost('Kept, though cordoned', name);
      if (/control-plane|master/.test(roles)) collector.noteHost('Kept, though in the control plane', name);
      const hasAddress = isIP(address) !== 0;
      if (hasAddress) collector.note("SSH connects to a node's INTERNAL-IP.");
      collector.add({
        name: hostName(name),
        ...(hasAddress && { hostname: hostName(address) }),
        ...groupAt(labelsOf(text, header), collector),
      });
    });
  }
}
