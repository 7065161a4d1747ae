import { type Command, Option } from 'commander';
import { counted } from '../../../../src-shared/common/units.ts';
import { overviewOfExpansion } from '../../../experiment/expand/expansion.ts';
import { criteriaForCampaign } from '../../../findings/criteria.ts';
import { createCampaign, writeConfigs } from '../../../studies/sweep/create-campaign.ts';
import { runCampaign } from '../../../studies/sweep/run-campaign.ts';
import { checkTarget } from '../../../studies/sweep/target.ts';
import { interruptSignal } from '../interrupt.ts';
import { addCampaignOptions, type CampaignFlags, loadWithFlags, requestFrom } from '../options/campaign-options.ts';
import { orExample } from '../options/example-path.ts';
import { nonEmpty } from '../options/run-options.ts';
import { addJunitOption, checkJunitPath } from '../options/thresholds.ts';
import { terminalPrompter } from '../terminal-prompter.ts';
import { outlineLines } from '../views/campaign-outline.ts';
import { campaignProgress, concludeCampaign, say } from '../views/campaign-view.ts';
import { paintFor, printable, printableJson } from '../views/terminal-text.ts';

const COMBINATIONS_SHOWN = 30;

async function sweep(file: string, options: CampaignFlags & { write?: string; dryRun?: boolean }): Promise<void> {
  const loaded = await loadWithFlags(file, options);
  if (options.write !== undefined) {
    const files = await writeConfigs(loaded.expansion, options.write);
    process.stdout.write(
      options.json ? printableJson({ files }) : files.map((path) => `${printable(path)}\n`).join(''),
    );
    return say(`Wrote ${counted(files.length, 'config')}. Nothing was run.`);
  }
  const request = await requestFrom(options);
  await checkJunitPath(options);
  const hasOwnHosts = request.target.remote?.hosts.length !== 0;
  const overview = { ...overviewOfExpansion(loaded.expansion), ...(hasOwnHosts && { hosts: [], hostSupply: null }) };
  if (options.dryRun) {
    checkTarget(request.target, loaded.expansion);
    await criteriaForCampaign(loaded.expansion, request);
    process.stdout.write(
      options.json ? printableJson(overview) : `${outlineLines(overview, paintFor(process.stdout)).join('\n')}\n`,
    );
    return;
  }
  const signal = interruptSignal();
  const campaign = await createCampaign(loaded, request);
  process.stderr.write(`${outlineLines(overview, paintFor(process.stderr), COMBINATIONS_SHOWN).join('\n')}\n\n`);
  const { onEvent, close } = campaignProgress(campaign);
  const result = await runCampaign(campaign, { signal, onEvent, prompter: terminalPrompter() }).finally(close);
  process.exitCode = await concludeCampaign(result, options.json ? 'json' : 'summary', options.junit);
}

export function addSweepCommand(program: Command): void {
  const command = program
    .command('sweep')
    .description('run every point of a sweep or campaign, and keep their results')
    .argument('<file>', 'a VerbsMarks sweep file, or a campaign file', orExample);
  addJunitOption(addCampaignOptions(command))
    .option('--dry-run', 'only show the points, their total time and the commands')
    .addOption(
      new Option('--write <folder>', 'only write the configs')
        .argParser(nonEmpty)
        .conflicts(['dryRun', 'out', 'probes', 'threshold', 'baseline', 'junit']),
    )
    .action(sweep);
}
