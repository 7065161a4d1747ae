// A verdict as JUnit XML, in the form that Jenkins, GitLab and others read.

import type { Finding } from '../../src-shared/model/finding.ts';
import type { Verdict } from '../../src-shared/model/verdict.ts';
import { present } from '../../src-shared/presentation/run-facts.ts';
import { measureLabels } from '../../src-shared/presentation/run-labels.ts';
import { describeCheck, statusOfCheck } from '../../src-shared/presentation/verdict-words.ts';

// XML 1.0 cannot carry most control characters, even as references.
const xml = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ' ').replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

export interface JunitTest {
  subject: string;
  title: string;
  type: string;
  status: 'pass' | 'fail' | 'untested';
  message: string;
}

/** `findings` are what the study itself found, each a test beside the thresholds. `own` are tests that it has made itself. */
export function junitXml(verdict: Verdict, findings: readonly Finding[] = [], own: readonly JunitTest[] = []): string {
  const { id, name, judgedAt, failure, checks } = verdict;
  const suite = name || id;
  const testCase = (subject: string, title: string, body: string) =>
    `    <testcase classname="${xml([suite, subject].filter(Boolean).join('.'))}" name="${xml(title)}">${body}</testcase>`;
  const fault = (tag: string, type: string, message: string) =>
    `<${tag} type="${type}" message="${xml(message)}">${xml(message)}</${tag}>`;
  const isSplit = (check: Verdict['checks'][number], index: number) =>
    [checks[index - 1], checks[index + 1]].some(
      (other) => other?.threshold === check.threshold && other.subject === check.subject,
    );
  const outcomes = {
    pass: (_type: string, message: string) => `<system-out>${xml(message)}</system-out>`,
    fail: (type: string, message: string) => fault('failure', type, message),
    // A skipped test shows as green.
    undecided: (_type: string, message: string) => fault('error', 'undecided', message),
    untested: (_type: string, message: string) => `<skipped message="${xml(message)}"/>`,
  };
  const tests = [
    ...own,
    ...findings.flatMap(({ subject, code, status, message, evidence }) =>
      status === 'warn'
        ? []
        : {
            subject: subject.host ?? subject.group ?? '',
            title: code,
            type: code,
            status,
            message: [message, ...evidence].join(' '),
          },
    ),
    ...checks.map((check, index) => {
      const { subject, threshold, measure, patternId } = check;
      const own = present(patternId !== undefined && `pattern ${patternId}`, measure && measureLabels[measure].short);
      const title = own && isSplit(check, index) ? `${threshold} (${own})` : threshold;
      return {
        subject,
        title,
        type: 'threshold',
        status: check.undecided ? ('undecided' as const) : statusOfCheck(check, verdict),
        message: describeCheck(check),
      };
    }),
  ];
  const cases = [
    testCase('', 'runs to its end', failure === null ? '' : fault('error', 'run', failure)),
    ...tests.map(({ subject, title, type, status, message }) =>
      testCase(subject, title, outcomes[status](type, message)),
    ),
  ];
  const count = (wanted: keyof typeof outcomes) => tests.filter(({ status }) => status === wanted).length;
  const counts = `tests="${cases.length}" failures="${count('fail')}" errors="${count('undecided') + (failure === null ? 0 : 1)}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="verbslab" ${counts}>`,
    `  <testsuite name="${xml(suite)}" ${counts} skipped="${count('untested')}" timestamp="${judgedAt.slice(0, 19)}">`,
    `    <properties><property name="id" value="${xml(id)}"/></properties>`,
    ...cases,
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}
