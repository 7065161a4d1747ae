import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readCampaignFile } from '../../../src-main/studies/sweep/campaign-file.ts';
import { scratchFolder } from '../../support/cli.ts';
import { configFrom } from '../experiment/configs.ts';

export function folderWith(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Reads a sweep or campaign that has these files beside it. */
export async function reading(text: string, beside: Record<string, string> = {}, overrides = {}) {
  const { expansion, diagnostics } = await readCampaignFile(join(folderWith(beside), 'file.textpb'), text, overrides);
  const of = (severity: string) =>
    diagnostics.filter((one) => one.severity === severity).map(({ line, message }) => `${line}: ${message}`);
  const combinations = expansion?.combinations ?? [];
  return {
    expansion,
    errors: of('error'),
    warnings: of('warning'),
    labels: combinations.map(({ label }) => label),
    configs: combinations.flatMap(({ configText }) => (configText === null ? [] : configFrom(configText))),
  };
}
