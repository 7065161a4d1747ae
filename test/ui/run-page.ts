// Ways to make runs and read the Run and Results screens.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { formats } from '../../src-shared/model/formats.ts';
import { projectRoot, recordFolders, scratchFolder } from '../support/cli.ts';

export const GENTLE = 'Gentle traffic';

/** Saves GENTLE in a data folder: the quick start at a slow pace, which leaves the processor to the page. */
export function homeWithGentleTraffic(home = scratchFolder()) {
  const text = readFileSync(join(projectRoot, 'examples', 'quickstart.textpb'), 'utf8').replace(
    /closed_loop_max_outstanding.*/,
    'open_loop_parameters { offered_load_gbps: 0.03 arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_FIXED }',
  );
  const saved = { ...formats.experiment, name: GENTLE, text, savedAt: new Date().toISOString() };
  mkdirSync(join(home, 'experiments'), { recursive: true });
  writeFileSync(join(home, 'experiments', 'gentle.json'), JSON.stringify(saved));
  return { env: { VERBSLAB_HOME: home } };
}

export async function startExample(page: Page, name: string, { time = '', tags = '' } = {}) {
  await page.getByRole('radio', { name }).check();
  await page.getByLabel('Measured time', { exact: true }).fill(time);
  await page.getByLabel('Tags').fill(tags);
  await page.getByRole('button', { name: 'Run on this computer' }).click();
}

export const outcomeShown = (page: Page, outcome: string) =>
  page.locator('.screen > header').getByText(outcome, { exact: true }).waitFor();

/** A headline figure's value and note. */
export const stat = (page: Page, label: string) =>
  page.locator('.stat', { has: page.getByText(label, { exact: true }) }).locator('dd');

export const trafficShown = (page: Page) => stat(page, 'Throughput').filter({ hasText: 'b/s' }).waitFor();

export async function tableRows(page: Page, name: string) {
  const rows = page.getByRole('grid', { name, exact: true }).getByRole('rowgroup').getByRole('row');
  await rows.first().waitFor();
  return rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/** The oldest first. */
export function recordsIn(home: string) {
  return recordFolders(home, 'runs')
    .map((name) => JSON.parse(readFileSync(join(home, 'runs', name, 'run.json'), 'utf8')))
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}

/** The agents that one leader has started, the oldest first. */
export function agentPids(leaderPid: number) {
  const listed = execFileSync('ps', ['-e', '-o', 'ppid=,pid=,args='], { encoding: 'utf8' });
  return [...listed.matchAll(/^ *(\d+) +(\d+) .*agent\.cjs/gm)]
    .filter(([, parent]) => Number(parent) === leaderPid)
    .map(([, , pid]) => Number(pid));
}
