// A verdict as JUnit XML, in the form that Jenkins, GitLab and others read.

import type { Verdict } from '../../src-shared/model/verdict.ts';
import { measureLabels } from '../../src-shared/presentation/run-labels.ts';

// XML 1.0 cannot carry most control characters, even as references.
const xml = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ' ').replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function junitXml({ id, name, judgedAt, failure, checks }: Verdict): string {
  const suite = name || id;
  const testCase = (subject: string, title: string, body: string) =>
    `    <testcase classname="${xml([suite, subject].filter(Boolean).join('.'))}" name="${xml(title)}">${body}</testcase>`;
  const fault = (tag: string, type: string, message: string) =>
    `<${tag} type="${type}" message="${xml(message)}">${xml(message)}</${tag}>`;
  const isSplit = (check: Verdict['checks'][number], index: number) =>
    [checks[index - 1], checks[index + 1]].some(
      (other) => other?.threshold === check.threshold && other.subject === check.subject,
    );
  const cases = [
    testCase('', 'runs to its end', failure === null ? '' : fault('error', 'run', failure)),
    ...checks.map((check, index) => {
      const { subject, threshold, measure, met, message } = check;
      const title = measure && isSplit(check, index) ? `${threshold} (${measureLabels[measure].short})` : threshold;
      return testCase(
        subject,
        title,
        met ? `<system-out>${xml(message)}</system-out>` : fault('failure', 'threshold', message),
      );
    }),
  ];
  const counts = `tests="${cases.length}" failures="${checks.filter(({ met }) => !met).length}" errors="${failure === null ? 0 : 1}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="verbslab" ${counts}>`,
    `  <testsuite name="${xml(suite)}" ${counts} skipped="0" timestamp="${judgedAt.slice(0, 19)}">`,
    `    <properties><property name="id" value="${xml(id)}"/></properties>`,
    ...cases,
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}
