import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { modelOverSsh } from '../model/over-ssh.ts';
import { openApp, screenshots } from '../support/browser.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { lacksSshd } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { outcomeShown, recordsIn } from './run-page.ts';

describe.skipIf(lacks('chromium') || lacksSshd())('a campaign on a port that miscounts', () => {
  test('is in doubt in the terminal and the app, like its run, which shows payload and counters', async () => {
    const faults = [{ kind: 'miscount', host: 'gpu02', device: 0, share: 0.5 } as const];
    const model = await modelOverSsh({ hosts: 2, layout: 'plain-infiniband', rails: 1, gbps: 10, faults });
    const env = { ...model.lab.env, VERBSLAB_HOME: scratchFolder() };
    const file = join(scratchFolder(), 'campaign.textpb');
    writeFileSync(file, `base_file: "${join(process.cwd(), 'examples/bandwidth.textpb')}"`);
    const flags = ['--time', '200ms', '--expected-rate', '8Gb/s', ...model.target];
    const { stdout, stderr } = await cli(['sweep', file, ...flags], { env });
    expect(stdout, stderr).toMatch(/campaign figures in doubt: 1 of 1 point measured/);
    expect(stdout).not.toMatch(/passed/i);
    const [{ id, followers }] = recordsIn(env.VERBSLAB_HOME);
    expect(followers[0].choice).toMatchObject({ expectedGbps: 8 });

    const { page } = await openApp('campaigns', { env });
    await page.getByText('Figures in doubt').first().waitFor();
    await page.evaluate((hash) => (location.hash = hash), `#/results/${id}`);
    await outcomeShown(page, 'Figures in doubt');
    const rows = await page.locator('.port-checks tbody tr').allInnerTexts();
    expect(rows).toEqual([
      expect.stringMatching(/^gpu02\treceived.*50\.3%/),
      expect.stringMatching(/^gpu01\tsent.*100\.6%/),
    ]);
    await screenshots(page, 'run-in-doubt');
  });
});
