// What there is to say about a run in sentences, the same in the terminal, the app and reports.

import { listSome } from '../common/many-hosts.ts';
import { counted, formatBytes, formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../common/units.ts';
import { absentHostsOf } from '../model/absent-hosts.ts';
import type { PatternRecord, RunRecord, Totals } from '../model/runs/record.ts';
import { transportsByName } from '../rdma/traffic/traits.ts';
import { memoryInWords } from './memory-facts.ts';
import { placementInWords } from './placement.ts';
import { devicesLabel, measureLabels } from './run-labels.ts';

/** A label, and what it says. */
export type Fact = [label: string, text: string];

export function present(...texts: (string | null | false | undefined)[]): string {
  return texts.filter((text) => text).join(', ');
}

export function shown(value: number | null | undefined, format: (value: number) => string): string | null {
  return value === null || value === undefined ? null : format(value);
}

/** Never rounds a loss to 0%, or a shortfall to 100%. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return `${Number((share * 100).toPrecision(2))}%`;
  return `${(share < 1 ? Math.min(share * 100, 99.9) : share * 100).toFixed(1)}%`;
}

export function throughputFacts(totals: Totals, ofCluster: boolean): Fact[] {
  const { gbps, opsPerSecond, windowNs, worstSecond, offeredGbps } = totals;
  if (gbps === null) return [];
  const rates = present(formatGbps(gbps), shown(opsPerSecond, formatOpsPerSecond));
  const over = windowNs === null ? '' : ` over ${formatNs(windowNs)}`;
  const facts: Fact[] = [['Throughput', `${rates}${over}${totals.partial ? ' (partial)' : ''}`]];
  if (!totals.windowsCoincide) {
    const whose = ofCluster ? 'windows' : "initiators' windows";
    facts.push([
      '',
      `The ${whose} differ, so this is all payload over the time that any was open, not the sum of the rates.`,
    ]);
  }
  if (worstSecond) {
    const against = totals.windowsCoincide
      ? gbps > 0 && `${percent(worstSecond.gbps / gbps)} of the mean`
      : 'while all were open';
    const when = `from ${Number((worstSecond.startNs / 1e9).toFixed(1))} s`;
    facts.push(['Worst second', present(formatGbps(worstSecond.gbps), against, when)]);
  }
  if (offeredGbps) facts.push(['Load', `${percent(gbps / offeredGbps)} of the ${formatGbps(offeredGbps)} offered`]);
  return facts;
}

export function operationLabel({ operation, sizeBytes }: { operation: string; sizeBytes: number }): string {
  return `${operation} ${sizeBytes % 1024 === 0 ? formatBytes(sizeBytes) : `${formatCount(sizeBytes)} B`}`;
}

export function patternLabel({
  traffic,
  shape,
  rails,
  connection,
  sharedReceiveQueue,
  byOperation,
  collective,
}: PatternRecord): string {
  const [only, second] = byOperation;
  if (collective) return present(`the chunks of the ${collective.operation}`, only && !second && operationLabel(only));
  const kind = shape
    ? `${traffic === 'ping-pong' ? 'ping-pong ' : ''}${shape}${rails === 'cross' ? ' across rails' : ''}`
    : traffic;
  return present(
    traffic !== 'unknown' && `${kind} on ${connection}${sharedReceiveQueue ? ' with an SRQ' : ''}`,
    only && !second && operationLabel(only),
  );
}

/** What is special about a pattern, and must not be missed however short the summary. */
export function patternNotes(record: RunRecord, pattern: PatternRecord): Fact[] {
  const { totals, datagrams, unseenWrites, atomics, neverPosted, iterations, fairness } = pattern;
  const parts = record.parts.filter(({ patternId }) => patternId === pattern.id);
  const ended = (how: string) => parts.filter(({ windowEnd }) => windowEnd === how).length;
  if (pattern.collective) {
    const done = `${formatCount(pattern.collective.figures?.iterations ?? 0)} of ${counted(iterations ?? 0, 'iteration')}`;
    return iterations && ended('time') > 0 ? [['Cut short', `the time ran out after ${done}`]] : [];
  }
  const facts: Fact[] = [];
  if (iterations && ended('time') > 0) {
    const done = `${formatCount(totals?.operations ?? 0)} of ${counted(iterations * parts.length, 'iteration')}`;
    facts.push(['Cut short', `the time ran out after ${done}`]);
  } else if (ended('count') > 0) {
    facts.push(['Window', `ended by its count, after ${counted(totals?.operations ?? 0, 'operation')}`]);
  }
  if (fairness && fairness.flows > 1)
    facts.push(['Fairness', `${fairness.index.toFixed(3)} by Jain's index, over ${counted(fairness.flows, 'flow')}`]);
  if (neverPosted) facts.push(['Never posted', `${counted(neverPosted, 'operation')} fell due and found no room`]);
  if (datagrams) {
    const { sent, received, lost } = datagrams;
    const loss = lost > 0 ? `${formatCount(lost)} lost (${percent(lost / sent)})` : 'none lost';
    facts.push([
      transportsByName[pattern.connection].isConnected ? 'Messages' : 'Datagrams',
      `${formatCount(sent)} sent, ${formatCount(received)} received, ${loss}`,
    ]);
  }
  if (unseenWrites)
    facts.push(['Loss', `not known for ${counted(unseenWrites, 'plain WRITE')}, which no receiver counts`]);
  if (atomics) {
    const agree =
      atomics.applied === atomics.completed && !record.problems.some(({ code }) => code === 'wrong-final-value');
    facts.push(['Final values', `${agree ? 'agree' : 'do not agree'} with ${counted(atomics.completed, 'atomic')}`]);
  }
  if (totals?.validatedOperations)
    facts.push(['Validated', `${counted(totals.validatedOperations, 'operation')}, byte by byte`]);
  return facts;
}

export function grantedFacts(record: RunRecord, pattern: PatternRecord): Fact[] {
  const initiators = new Set(pattern.initiatorIds);
  const grants = record.followers.flatMap(({ id, setUp }) =>
    initiators.has(id) ? (setUp?.granted.filter(({ patternId }) => patternId === pattern.id) ?? []) : [],
  );
  // A VerbsMarks follower does not say what it was granted.
  const unknown = initiators.size - grants.length;
  if (grants.length === 0) return pattern.totals && unknown > 0 ? [['Initiators', formatCount(unknown)]] : [];
  const range = (figure: (granted: (typeof grants)[number]) => number) => {
    const [least, most] = [Math.min(...grants.map(figure)), Math.max(...grants.map(figure))];
    return least === most ? formatCount(least) : `${formatCount(least)} to ${formatCount(most)}`;
  };
  const queuePairs = range((granted) => granted.queuePairs);
  const outstanding = range((granted) => granted.maxOutstanding);
  const each = present(
    `${queuePairs} queue pair${queuePairs === '1' ? '' : 's'}`,
    outstanding !== '0' && `${outstanding} outstanding`,
    `MTU ${range((granted) => granted.mtuBytes).replaceAll(',', '')} B`,
  );
  const granted = `${formatCount(grants.length)}${grants.length > 1 ? ', each' : unknown > 0 ? '' : ','} with ${each}`;
  if (unknown <= 0) return [['Initiators', granted]];
  return [
    ['Initiators', `${formatCount(initiators.size)}: ${granted}; ${formatCount(unknown)} with no set-up reported`],
  ];
}

/** Such as 2026-03-14 09:15:02, in this computer's time zone. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

/** A host list may be called `local` too, and may name `localhost`, whose followers then take that name. */
export function ranLocally({
  target,
  followers,
}: {
  target: string;
  followers: readonly { alias: string; host: string }[];
}): boolean {
  return target === 'local' && followers.every(({ alias, host }) => host === 'localhost' && !alias.startsWith(host));
}

export function aboutRun(record: RunRecord): Fact[] {
  const { description, followers, hosts, target, skewBoundNs, startedAt, endedAt, tags, seed } = record;
  const where = ranLocally(record) ? 'this computer' : listSome(hosts.map(({ name }) => name));
  const together = skewBoundNs === null ? '' : `, started within ${formatNs(skewBoundNs)} of each other`;
  const facts: Fact[] = [
    ['Description', description],
    ['Device', record.rdma === false ? `${devicesLabel(record)}: these figures are of sockets` : devicesLabel(record)],
    ['Followers', followers.length > 0 ? `${followers.length} on ${where}${together}` : ''],
    ['Left out', absentHostsOf(record).join(', ')],
    ['Connected', followers.some(({ setUp }) => setUp?.rdmaCm) ? 'through RDMA CM' : ''],
    ['Memory', memoryInWords(followers)],
    ['Placement', placementInWords(followers)],
    ['Target', followers.length > 0 ? '' : target],
    startedAt ? ['Started', `${localTime(startedAt)}, seed ${seed}`] : ['Ended', endedAt ? localTime(endedAt) : ''],
    ['Tags', tags.join(', ')],
    ['Note', record.note ?? ''],
  ];
  return facts.filter(([label, text]) => text !== '' && (label !== 'Device' || followers.length > 0));
}

export function legend({ cluster }: RunRecord): string[] {
  const latencies = cluster?.latencies ?? [];
  const notes = latencies.map(
    ({ measure }) => `Latency "${measureLabels[measure].short}": ${measureLabels[measure].long}.`,
  );
  if (latencies.some(({ p50Ns }) => p50Ns === null)) {
    notes.push('Percentiles of several followers cannot be merged without their histograms, and are left out.');
  }
  if (cluster?.partial) notes.push('Partial figures cover only what the followers had reported when the run ended.');
  return notes;
}
