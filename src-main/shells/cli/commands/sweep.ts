import { type Command, Option } from 'commander';
import { counted } from '../../../../src-shared/common/units.ts';
import { namesPlace } from '../../../automation/earlier-target.ts';
import { overviewOfExpansion } from '../../../experiment/expand/expansion.ts';
import { criteriaForCampaign } from '../../../findings/criteria.ts';
import { checkTarget } from '../../../studies/sweep/check-target.ts';
import { createCampaign, writeConfigs } from '../../../studies/sweep/create-campaign.ts';
import { sweepStudy } from '../../../studies/sweep/sweep.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import { addCampaignOptions, type CampaignFlags, loadWithFlags, requestFrom } from '../options/campaign-options.ts';
import { orExample } from '../options/example-path.ts';
import { nonEmpty } from '../options/run-options.ts';
import { addJunitOption, checkJunitPath } from '../options/thresholds.ts';
import { outlineLines } from '../views/campaign-outline.ts';
import { paintFor, printable, printableJson, say } from '../views/terminal-text.ts';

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
  const hasOwnHosts = namesPlace(request.target);
  const overview = { ...overviewOfExpansion(loaded.expansion), ...(hasOwnHosts && { hosts: [], hostSupply: null }) };
  if (options.dryRun) {
    checkTarget(request.target, loaded.expansion);
    await criteriaForCampaign(loaded.expansion, request);
    process.stdout.write(
      options.json ? printableJson(overview) : `${outlineLines(overview, paintFor(process.stdout)).join('\n')}\n`,
    );
    return;
  }

  const campaign = await createCampaign(loaded, request);
  process.stderr.write(`${outlineLines(overview, paintFor(process.stderr), COMBINATIONS_SHOWN).join('\n')}\n\n`);
  process.exitCode = await conclude(await conductInTerminal(sweepStudy(campaign)), options);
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
