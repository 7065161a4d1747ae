// The page of one failing host, which can be sent to its vendor alone.
import { listRanges } from '../../../src-shared/common/many-hosts.ts';
import type { BurnInEvent } from '../../../src-shared/model/acceptance/burn-in.ts';
import { acceptanceChecks, burnInEventLabels, type CheckStatus } from '../../../src-shared/model/acceptance/checks.ts';
import type { AcceptanceFinding, AcceptedAdapter, AcceptedHost } from '../../../src-shared/model/acceptance/record.ts';
import {
  checkTexts,
  evidenceOf,
  figuresOf,
  foldAlike,
  historyOf,
  sentenceOf,
  statusWords,
  utcTime,
} from '../../../src-shared/presentation/acceptance/words.ts';
import { type Content, html, type Markup } from '../html/markup.ts';
import { note, table } from '../html/page.ts';

const MOST_EVENTS = 12;

export function statusCell(status: CheckStatus, text = statusWords[status]): Markup {
  return html`<td class="${status}">${text}`;
}

/** Its rows are cells that `statusCell` or the caller has made. */
export function grid(titles: readonly string[], rows: readonly Content[]): Content {
  const head = titles.map((title) => html`<th>${title}</th>`);
  const body = rows.map((row) => html`<tr>${row}\n`);
  return (
    rows.length > 0 && html`<div class="scroll"><table><thead><tr>${head}</thead><tbody>${body}</tbody></table></div>`
  );
}

export function titled(title: string, body: Content): Content {
  return body && html`<h3>${title}</h3>${body}`;
}

export function list(lines: readonly string[]): Content {
  return lines.length > 0 && html`<ul>${lines.map((line) => html`<li>${line}`)}</ul>`;
}

export function findingBlock(finding: AcceptanceFinding, alsoOn?: string): Markup {
  const { check, status, remedy, command } = finding;
  const line = (label: string, text: Content): Content => text && html`<dt>${label}</dt><dd>${text}</dd>`;
  return html`<div class="notice finding ${status === 'fail' ? 'bad' : 'warning'}">
<h3>${check && `${checkTexts[check].title} ${status === 'fail' ? 'failed' : status}. `}${sentenceOf(finding)}</h3>
<dl class="facts">${line('Also on', alsoOn)}${evidenceOf(finding).map(([label, text]) => line(label, text))}
${line('To try', remedy)}${line('Reproduce', command && html`<code>${command.split(' ').map((word) => html`<span>${word}</span> `)}</code>`)}</dl></div>\n`;
}

export function eventTable(events: readonly BurnInEvent[], mostRows: number): Content {
  const rows = events.map(({ at, host, device, kind, message }) => [
    utcTime(at).replaceAll(' ', '\u00a0'),
    [host, device].filter(Boolean).join('\u00a0') || 'All',
    burnInEventLabels[kind],
    message,
  ]);
  return table({ columns: ['Time', 'Port', 'Event', ''].map((title) => ({ title })), rows }, mostRows);
}

function resultTable(adapters: readonly AcceptedAdapter[]): Content {
  const made = acceptanceChecks.filter((check) =>
    adapters.some(({ checks }) => checks[check].status !== 'not-applicable'),
  );
  return grid(
    ['Adapter', 'Rail', ...made.map((check) => checkTexts[check].title)],
    adapters.map(({ device, rail, checks }) => [
      html`<td>${device}<td>${rail}`,
      made.map((check) => statusCell(checks[check].status)),
    ]),
  );
}

function figureTable(adapters: readonly AcceptedAdapter[]): Content {
  const [first] = adapters;
  if (!first || adapters.every(({ figures }) => Object.keys(figures).length === 0)) return null;
  return table({
    columns: [{ title: 'Adapter' }, ...figuresOf(first).map(([title]) => ({ title, align: 'right' as const }))],
    rows: adapters.map((adapter) => [adapter.device, ...figuresOf(adapter).map(([, text]) => text)]),
  });
}

function identityTable(adapters: readonly AcceptedAdapter[]): Content {
  const rows = adapters.map(({ device, identity: { model, guid, pciAddress, firmware, serialNumber } }) =>
    [device, model, guid, pciAddress, firmware, serialNumber].map((text) => text ?? null),
  );
  const titles = ['Adapter', 'Model', 'GUID', 'PCI address', 'Firmware', 'Serial number'];
  const lacksSerials = adapters.every(({ identity }) => identity.serialNumber === undefined);
  return (
    rows.length > 0 && [
      table({ columns: titles.map((title) => ({ title })), rows }),
      lacksSerials && note('No serial number could be read. That usually needs root.'),
    ]
  );
}

export interface HostPage {
  host: AcceptedHost;
  anchor: string;
  /** Which acceptance this is, for a page that is read alone. */
  subtitle: string;
  findings: readonly AcceptanceFinding[];
  events: readonly BurnInEvent[];
}

export function hostPage({ host: { host, group, adapters }, anchor, subtitle, findings, events }: HostPage): Markup {
  const withStatus = (wanted: string): AcceptanceFinding[] => findings.filter(({ status }) => status === wanted);
  const amiss = adapters.filter(({ status }) => status !== 'pass');
  const passed = adapters.flatMap(({ status, device }) => (status === 'pass' ? device : []));
  const others = passed.length > 0 && html`<p>The others passed: ${listRanges(passed)}.</p>`;
  const history = adapters
    .filter(
      ({ status, replaces, history: earlier }) =>
        status !== 'pass' || replaces || earlier.some((one) => one.status === 'fail'),
    )
    .flatMap((adapter) => historyOf(adapter).map((line) => `${adapter.device}: ${line}`));
  const remarks = foldAlike([...withStatus('untested'), ...withStatus('warn')]).map(
    ({ finding, alsoOn }) => `${finding.message}${alsoOn ? ` Also on ${alsoOn}.` : ''}`,
  );
  return html`<section class="page" id="${anchor}"><h2>${host}${group !== undefined && ` in ${group}`}: <span class="fail">failed</span></h2>
${note(subtitle)}${foldAlike(withStatus('fail')).map(({ finding, alsoOn }) => findingBlock(finding, alsoOn))}
${titled('Burn-in events', eventTable(events, MOST_EVENTS))}${titled('Earlier tests', list(history))}
${titled('Also found', list(remarks))}${titled('Adapters that did not pass', amiss.length > 0 && [resultTable(amiss), identityTable(amiss), others])}
${titled('Figures', figureTable(adapters))}</section>\n`;
}
