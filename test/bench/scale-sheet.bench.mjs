import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../scripts/lib/shell.mjs';
import { longestTaskRows } from './lib/page-tasks.mjs';
import { rowsAbout } from './lib/usage.mjs';

export const name = 'scale-sheet';
export const about = 'a made-up acceptance of 512 hosts with 8 rails, a tenth of which fail: its sheet, and its grid';
export const packages = ['chromium'];

const row = rowsAbout('512 × 8', true);

async function madeUpIn(folder) {
  const { build } = await import('esbuild');
  const outfile = join(folder, 'made-up.cjs');
  const entryPoints = [join(root, 'test', 'support', 'made-up-acceptance.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node' });
  return createRequire(import.meta.url)(outfile);
}

export async function run() {
  const home = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  try {
    const { madeUpAcceptance, storeAcceptance } = await madeUpIn(home);
    const { acceptance, fail } = madeUpAcceptance(512, 8);
    const store = (state) => storeAcceptance(home, { ...acceptance, state });
    for (let host = 0; host < 512; host += 10) fail(host, host % 8);
    store('running');
    let next = 1;
    async function watch(page) {
      store('running');
      await page.reload();
      await page.click('.accept-cell');
      await page.selectOption('.accept-grid select', 'bandwidth');
      fail(next, 0);
      store('running');
      await page.waitForSelector(`[aria-label="gpu00${++next} mlx5_0: fail"]`);
      await page.hover('.accept-cell');
      for (let turn = 0; turn < 10; turn++) await page.mouse.wheel(0, 1300);
    }
    const bundle = join(root, 'dist', 'verbslab.cjs');
    const place = `accept/${acceptance.id}`;
    const ofPage = await longestTaskRows(
      "The page's longest task, as the grid opens, changes and scrolls",
      { bundle, home, place },
      watch,
    );

    store('finished');
    const env = { ...process.env, VERBSLAB_HOME: home };
    const exported = (format) => {
      const start = performance.now();
      const { length } = execFileSync(process.execPath, [bundle, 'export', acceptance.id, '--format', format], {
        env,
        maxBuffer: 2 ** 28,
      });
      return [row(`export as ${format}`, 's', (performance.now() - start) / 1000), row('its size', 'MB', length / 1e6)];
    };
    return [...exported('html'), ...exported('csv'), ...ofPage];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
