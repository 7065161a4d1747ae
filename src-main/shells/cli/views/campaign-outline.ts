// What a campaign is going to do, for a terminal.

import { counted, formatSpan } from '../../../../src-shared/common/units.ts';
import {
  type CampaignOverview,
  commandText,
  type LocalCall,
  type Procedure,
  stageNames,
  stages,
} from '../../../../src-shared/model/campaigns/plan.ts';
import { describeBudget } from '../../../../src-shared/presentation/verdict-words.ts';
import { type Paint, printable, table } from './terminal-text.ts';

function callText({ args, timeLimitNs }: LocalCall, notes: readonly string[] = []): string {
  return `${commandText(args)}  (${[...notes, `at most ${formatSpan(timeLimitNs)}`].join(', ')})`;
}

function procedureLines(procedure: Procedure): string[] {
  const lines = [
    ...Object.entries(procedure.env).map(([name, value]) => `env: ${name}=${JSON.stringify(value)}`),
    ...procedure.send.map((file) => `send: ${file.from} as ${file.to}${file.private ? '  (private)' : ''}`),
    ...stages.flatMap((stage) =>
      procedure[stage].map((call) => {
        const notes = [
          ...(call.sudo ? ['with sudo'] : []),
          ...(call.onHosts.length > 0 ? [`on host ${call.onHosts.join(' and ')}`] : []),
          ...(call.delayNs > 0 ? [`after ${formatSpan(call.delayNs)}`] : []),
        ];
        return `${stageNames[stage]}: ${callText(call, notes)}`;
      }),
    ),
    ...procedure.fetch.map((path) => `fetch: ${path}`),
  ];
  return lines.length === 0 ? [] : ['', `On the hosts, for ${procedure.name}:`, ...lines.map((line) => `  ${line}`)];
}

/** With more than `most` combinations, the rest are only counted. */
export function outlineLines(overview: CampaignOverview, paint: Paint, most = Number.POSITIVE_INFINITY): string[] {
  const { name, parameters, combinations, trials, pointCount, plannedNs, hostSupply } = overview;
  const rows = combinations
    .slice(0, most)
    .map(({ values, plannedNs: ns, groupSize }, index) => [
      String(index + 1),
      ...parameters.map((parameter) => values[parameter]?.text ?? null),
      `${groupSize === 0 ? 'up to ' : ''}${formatSpan(ns)}`,
    ]);
  const columns = [{ title: '#', align: 'right' as const }, ...[...parameters, 'time'].map((title) => ({ title }))];
  const supply = hostSupply && [
    '',
    'On this computer:',
    ...(['acquire', 'release'] as const).map((one) => `  ${one}: ${callText(hostSupply[one])}`),
  ];
  const size = `${counted(combinations.length, 'combination')} × ${counted(trials, 'trial')} = ${counted(pointCount, 'point')}`;
  return [
    ...table(columns, rows, paint),
    ...(combinations.length > most ? [`and ${combinations.length - most} more, which --dry-run lists`] : []),
    ...[...(supply ?? []), ...overview.procedures.flatMap(procedureLines)].map(printable),
    '',
    paint('bold', printable(`${name}: ${size}, ${formatSpan(plannedNs)} in all, not counting set-up`)),
    ...(overview.untilConclusive ? [describeBudget(overview.untilConclusive)] : []),
  ];
}
