// An acceptance as JUnit tests: one for each host and check, one for each fault of the fabric, and one for the whole.
import { groupBy } from '../../src-shared/common/collections.ts';
import { listRanges } from '../../src-shared/common/many-hosts.ts';
import { acceptanceChecks } from '../../src-shared/model/acceptance/checks.ts';
import type { Acceptance, AcceptanceFinding, AcceptedHost } from '../../src-shared/model/acceptance/record.ts';
import { standingOfAcceptance } from '../../src-shared/model/acceptance/standing.ts';
import { evidenceOf, placeOf, statusWords } from '../../src-shared/presentation/acceptance/words.ts';
import type { JunitTest } from './junit.ts';

function inFull(finding: AcceptanceFinding): string {
  const facts = [...evidenceOf(finding), ...(finding.command ? [['Reproduce', finding.command]] : [])];
  return [finding.message, ...facts.map(([label, text]) => (label ? `| ${label}: ${text}` : text))].join(' ');
}

function testsOfHost(
  { host, status, reason, adapters }: AcceptedHost,
  failures: readonly AcceptanceFinding[],
): JunitTest[] {
  const ofChecks = acceptanceChecks.flatMap((check): JunitTest | [] => {
    const results = groupBy(adapters, ({ checks }) => checks[check].status);
    const worst = (['fail', 'untested', 'skipped', 'pass'] as const).find((one) => results.has(one));
    if (!worst) return [];
    const own = failures.filter((one) => one.check === check);
    const notes = [
      ...groupBy(results.get(worst) ?? [], ({ checks }) => (worst === 'pass' ? undefined : checks[check].note)),
    ].map(
      ([note, same]) => `${listRanges([...new Set(same.map(({ device }) => device))])}: ${note ?? statusWords[worst]}`,
    );
    const message = own.length > 0 ? own.map(inFull).join(' ') : notes.join('; ');
    return {
      subject: host,
      title: check,
      type: own[0]?.code ?? check,
      status: worst === 'skipped' ? 'untested' : worst,
      message,
    };
  });
  return [{ subject: host, title: 'host', type: 'host', status, message: reason ?? status }, ...ofChecks];
}

export function acceptanceTests(acceptance: Acceptance): JunitTest[] {
  const { status, text, detail } = standingOfAcceptance(acceptance);
  const failures = groupBy(
    acceptance.findings.filter((one) => one.status === 'fail'),
    ({ subject }) => subject.host,
  );
  const ofFabric = acceptance.findings.flatMap((one): JunitTest | [] =>
    one.subject.host === undefined && one.status !== 'warn'
      ? { subject: placeOf(one.subject), title: one.code, type: one.code, status: one.status, message: inFull(one) }
      : [],
  );
  // Skipped tests leave a build green, so this one fails for whatever is untested too.
  const whole = { subject: '', title: 'is accepted', type: 'acceptance', message: `${text}. ${detail ?? ''}`.trim() };
  return [
    { ...whole, status: status === 'pass' ? 'pass' : 'fail' },
    ...ofFabric,
    ...acceptance.hosts.flatMap((host) => testsOfHost(host, failures.get(host.host) ?? [])),
  ];
}
