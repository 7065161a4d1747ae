// The sheet: a summary to sign, a page for each failing host, and then the rest of the evidence.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { listRanges } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount, formatSpan } from '../../../src-shared/common/units.ts';
import { type AcceptanceStatus, acceptanceStatuses } from '../../../src-shared/model/acceptance/checks.ts';
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import { fabricFaultsOf, standingOfAcceptance } from '../../../src-shared/model/acceptance/standing.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { Standing } from '../../../src-shared/model/records.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { gridOf } from '../../../src-shared/presentation/acceptance/grid.ts';
import {
  aboutAcceptance,
  basisOf,
  checkTalliesOf,
  countsOf,
  describeFabricFaults,
  describeRow,
  type FindingRow,
  findingRowsOf,
  findingsWith,
  hostsWith,
  notTestedOf,
  warningRowsOf,
  whyNotMade,
} from '../../../src-shared/presentation/acceptance/summary.ts';
import {
  checkTexts,
  historyOf,
  known,
  limitSources,
  utcTime,
} from '../../../src-shared/presentation/acceptance/words.ts';
import { judgedStanding, tones } from '../../../src-shared/presentation/standing.ts';
import { printSpec } from '../../studies/accept/spec/print-spec.ts';
import { type Content, html, type Markup } from '../html/markup.ts';
import { facts, note, notice, page, preformatted, type Stat, section, stats, table } from '../html/page.ts';
import { badgeOf, missedNotice, verdictSection } from '../html/verdict.ts';
import { eventTable, findingBlock, grid, hostPage, list, statusCell, titled } from './host-page.ts';
import { sheetStyle } from './sheet-style.ts';

const MOST_IN_TITLE = 40;
const MOST_EVENTS = 300;
const MOST_WARNING_ROWS = 12;

/** By host, for those that have a page. A host's name is not safe in an address. */
type Anchors = ReadonlyMap<string | undefined, string>;

function findingTable(rows: readonly FindingRow[], anchors: Anchors): Content {
  return grid(
    ['Where', 'Check', 'Finding'],
    rows.map(({ place, host, check, text }) => {
      const where = anchors.has(host) ? html`<a href="#${anchors.get(host)}">${place}</a>` : place;
      return html`<td class="place">${where}<td class="tight">${check}<td>${text}`;
    }),
  );
}

function headline(acceptance: Acceptance): Markup {
  const { hosts, skipped } = acceptance;
  const [ofHosts, ofAdapters] = [countsOf(hosts), countsOf(hosts.flatMap(({ adapters }) => adapters))];
  const absent = hosts.filter(({ adapters, status }) => adapters.length === 0 && status === 'untested').length;
  const stat = (status: AcceptanceStatus, word: string): Stat => ({
    label: `Hosts ${word}`,
    value: formatCount(ofHosts[status]),
    note:
      status === 'untested' && absent > 0
        ? `${formatCount(absent)} took no part`
        : `${counted(ofAdapters[status], 'adapter')} ${word}`,
  });
  const faults = fabricFaultsOf(acceptance).length;
  const isLeftOut = skipped.includes('fabric');
  return stats([
    stat('pass', 'passed'),
    stat('fail', 'failed'),
    stat('untested', 'untested'),
    {
      label: 'Faults of the fabric',
      value: isLeftOut && faults === 0 ? null : formatCount(faults),
      note: isLeftOut ? 'Its own check was left out' : 'Charged to no host',
    },
  ]);
}

function checkTable(acceptance: Acceptance): Content {
  const rows = checkTalliesOf(acceptance).map((tally) => {
    const { title, covers } = checkTexts[tally.check];
    const absent = whyNotMade(tally);
    const counts = acceptanceStatuses.map((status) =>
      statusCell(tally.counts[status] > 0 ? status : 'skipped', formatCount(tally.counts[status])),
    );
    return html`<td>${title}<td>${covers}${absent ? html`<td colspan="3" class="skipped">${absent}` : counts}<td class="fail">${describeFabricFaults(tally)}`;
  });
  return grid(['Check', 'What it covers', 'Adapters passed', 'Failed', 'Untested', ''], rows);
}

/** It may fall on another page than the verdict, and so repeats it. */
function signatures(id: string, { text, detail }: Standing): Markup {
  const line = (party: string): Markup => html`<p>${party}</p><span>Name</span><span>Signature</span><span>Date</span>`;
  const choices = ['Accepted', 'Accepted but for what failed or is untested', 'Refused'];
  return html`<section class="whole"><h2>Signatures</h2>
<p>The result of acceptance ${id} is: <strong>${text}.</strong> ${detail}</p><p>We agree that the delivery is:${choices.map((choice) => html`<span class="box"></span>${choice}`)}</p>
<div class="signatures">${line('For the customer')}${line('For the vendor')}</div></section>\n`;
}

function burnInPart({ burnIn }: Acceptance): Content {
  if (!burnIn) return null;
  const { startedAt, askedNs, elapsedNs, ports, events, eventsLeftOut } = burnIn;
  const total = events.length + eventsLeftOut;
  return section(
    'Burn-in',
    html`<p>It began at ${utcTime(startedAt)} on ${counted(ports.length, 'port')}, and ran for ${formatSpan(elapsedNs)},
where ${formatSpan(askedNs)} was asked for. It saw ${counted(total, 'event')}.</p>`,
    eventTable(events, MOST_EVENTS),
    eventsLeftOut > 0 && note(`${counted(eventsLeftOut, 'repeated event')} were counted and not kept.`),
  );
}

function specPart({ specName, spec }: Acceptance): Content {
  if (specName === null) return null;
  const use = note(`To run the commands on this sheet, save this as ${specName}.`);
  return html`<section class="whole"><h2>The spec</h2>${use}${preformatted(printSpec(spec))}</section>\n`;
}

/** A failing host's history is on its own page. */
function historyPart({ hosts }: Acceptance): Content {
  const rows = hosts.flatMap(({ host, status, adapters }) =>
    adapters
      .filter(
        ({ history, replaces }) => status !== 'fail' && (replaces || history.some((one) => one.status === 'fail')),
      )
      .map(
        (one) => html`<td class="place">${host} ${one.device}${statusCell(one.status)}<td>${historyOf(one).join('\n')}`,
      ),
  );
  return (
    rows.length > 0 &&
    section('Adapters that failed earlier, or were replaced', grid(['Adapter', 'Now', 'Earlier'], rows))
  );
}

function allHosts(acceptance: Acceptance): Content {
  const { columns, rows } = gridOf(acceptance);
  const cells = rows.map(({ host, group, status, adapters }) => [
    html`<td>${host}<td>${group}${statusCell(status)}`,
    adapters.map((one) => {
      if (!one) return html`<td>`;
      const figure = one.figures.bandwidth;
      return statusCell(one.status, figure && one.status === 'pass' ? figure : undefined);
    }),
  ]);
  return html`<section class="compact"><h2>Every host</h2>
${note("A figure is a port that passed, and its slower direction in Gb/s. The CSV has every adapter's checks, GUID and serial number.")}
${grid(['Host', rows.some(({ group }) => group !== undefined) ? 'Group' : '', 'Result', ...columns], cells)}</section>\n`;
}

export function acceptanceReport(acceptance: Acceptance, verdict: Verdict | null): string {
  const { id, name, target, retestOf, startedAt, hosts, findings, limits, notes, problems, burnIn } = acceptance;
  const standing = judgedStanding(standingOfAcceptance(acceptance), verdict);
  const failed = hosts.filter(({ status }) => status === 'fail');
  const anchors: Anchors = new Map(failed.map(({ host }, index) => [host, `host-${index + 1}`]));
  const findingsOn = groupBy(findings, ({ subject }) => subject.host);
  const eventsOn = groupBy(burnIn?.events ?? [], ({ host }) => host);
  const title =
    acceptance.originalName === undefined
      ? `${target.length > MOST_IN_TITLE ? counted(hosts.length, 'host') : target}${retestOf.length > 0 ? ', retested' : ''}`
      : name;
  const subtitle = `Acceptance ${id}, ${utcTime(startedAt)}`;
  const failures = findingRowsOf(findingsWith('fail', acceptance));
  const warnings = warningRowsOf(acceptance, MOST_WARNING_ROWS);
  const ofFabric = fabricFaultsOf(acceptance);
  const named = (label: string, status: 'pass' | 'fail' | 'untested') =>
    [label, listRanges(hostsWith(status, acceptance), hosts.length)] as const;
  const limitRows = limits.map(({ check, name: what, value, source }) => [
    checkTexts[check].title,
    what,
    value,
    limitSources[source].replaceAll(' ', '\u00a0'),
  ]);

  return page({ title: `Acceptance sheet: ${title}`, subtitle, badges: [badgeOf(standing)] }, [
    sheetStyle,
    html`<div class="notice verdict ${tones[standing.status]}"><h2>${standing.text}</h2><p>${standing.detail}</p><p>${basisOf(acceptance)}</p></div>\n`,
    notice('Why it did not finish', 'bad', problems.map(describeProblem)),
    missedNotice(verdict),
    headline(acceptance),
    facts([
      ...aboutAcceptance(acceptance).filter(([label]) => label !== 'Id'),
      ...known([
        named('Passed', 'pass'),
        named('Failed', 'fail'),
        named('Untested', 'untested'),
        ['Note', acceptance.note],
      ]),
    ]),
    failures.length > 0 &&
      section(
        'What failed',
        findingTable(failures, anchors),
        failed.length > 0 && note('Each failing host has a page of its own below.'),
      ),
    section(
      'What was not tested',
      list(notTestedOf(acceptance)) || html`<p>Every check was made on every adapter.</p>`,
    ),
    signatures(id, standing),
    html`<section class="whole"><h2>The checks</h2>${checkTable(acceptance)}</section>\n`,
    limits.length > 0 &&
      section(
        'What the hosts were held to',
        table({ columns: ['Check', 'Item', 'Limit', 'From'].map((title) => ({ title })), rows: limitRows }),
      ),
    verdictSection(verdict),
    ofFabric.length > 0 &&
      html`<section class="page"><h2>The fabric: <span class="fail">failed</span></h2>${note(`${subtitle}. These faults are charged to no host.`)}
${ofFabric.map((finding) => findingBlock(finding))}</section>\n`,
    failed.map((host) =>
      hostPage({
        host,
        anchor: anchors.get(host.host) ?? '',
        subtitle,
        findings: findingsOn.get(host.host) ?? [],
        events: eventsOn.get(host.host) ?? [],
      }),
    ),
    failed.length + ofFabric.length > 0 && html`<div class="page"></div>`,
    warnings.length + notes.length > 0 &&
      section('Remarks', list(notes), titled('Warnings, which fail no host', list(warnings.map(describeRow)))),
    specPart(acceptance),
    historyPart(acceptance),
    burnInPart(acceptance),
    allHosts(acceptance),
  ]);
}
