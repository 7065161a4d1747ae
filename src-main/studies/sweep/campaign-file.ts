// Reads a sweep or campaign file together with the files that it names.
import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { dirname, parse, resolve } from 'node:path';
import { type Diagnostic, describeDiagnostic } from '../../../src-shared/model/experiment/diagnostic.ts';
import { inputError, messageOf, type Problem, ProblemError } from '../../../src-shared/model/problem.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import type { Campaign, ExperimentConfig } from '../../../src-shared/wire/generated/messages.ts';
import { Place } from '../../experiment/checks/place.ts';
import { loadConfigFile, readSourceFile } from '../../experiment/config-file.ts';
import { expandCampaign, type WrittenCampaign } from '../../experiment/expand/campaign.ts';
import type { Expansion } from '../../experiment/expand/expansion.ts';
import { expandSweep } from '../../experiment/expand/sweep.ts';
import { kindOf } from '../../experiment/file-kind.ts';
import { campaignLimits } from '../../experiment/limits.ts';
import { checkProbes, probeOf } from '../../experiment/probes/definitions.ts';
import type { ConfigOverrides } from '../../experiment/read-config.ts';
import { readMessage } from '../../experiment/read-message.ts';
import { ownValueIn } from '../../findings/criteria.ts';
import { checkThresholdCount, parseThreshold } from '../../findings/threshold.ts';
import { checkHosts } from '../../hosts/lists/check-hosts.ts';
import { expandHome } from '../../hosts/ssh/config-files.ts';
import { shippedExample } from '../../storage/paths.ts';
import { isFile, loadTemplate, placesForTemplate } from './template.ts';

export interface CampaignReading {
  /** Null if any diagnostic is an error. Its paths are absolute. */
  expansion: Expansion | null;
  diagnostics: Diagnostic[];
}

export interface LoadedCampaign {
  expansion: Expansion;
  source: Uint8Array | string;
  warnings: Problem[];
}

async function fromSweep(place: Place, sweep: ExperimentConfig, folder: string, overrides: ConfigOverrides) {
  const named = sweep.trafficPatternTemplateFilePath;
  const places = [...placesForTemplate(folder, expandHome(named)), ...shippedExample(named)];
  const template = await loadTemplate(place.at('traffic_pattern_template_file_path'), { named, places, folder });
  const expansion = template && expandSweep(place, sweep, template, overrides);
  try {
    return expansion && { ...expansion, hosts: checkHosts(expansion.hosts) };
  } catch (error) {
    place.at('hosts').error(messageOf(error));
    return null;
  }
}

async function fromCampaign(
  place: Place,
  { campaign, written }: { campaign: Campaign; written: WrittenCampaign },
  folder: string,
  overrides: ConfigOverrides,
) {
  const { baseFile: named } = campaign;
  const pathOf = (text: string) => resolve(folder, expandHome(text));
  const base =
    named === undefined
      ? (campaign.base ?? null)
      : await loadTemplate(place.at('base_file'), { named, places: [pathOf(named), ...shippedExample(named)], folder });
  for (const { path, message } of checkProbes(campaign.probes)) place.at(...path).error(message);
  if (
    campaign.probes.length > 0 &&
    campaign.configurations.length > 0 &&
    campaign.configurations.every(({ timedCommand }) => timedCommand.length > 0)
  )
    place.at('probes').noEffect('every configuration is a timed command');
  if (place.errorCount > 0) return null;
  const expansion = expandCampaign(place, { campaign, written, base }, overrides);
  for (const [index, { send }] of campaign.configurations.entries()) {
    for (const [which, { from }] of send.entries()) {
      const at = place.at('configurations', index, 'send', which, 'from');
      if (from !== '' && !(await isFile(pathOf(from)))) at.error(`There is no file ${pathOf(from)}.`, 'file-missing');
      else await access(pathOf(from), constants.R_OK).catch(() => at.error(`You may not read ${pathOf(from)}.`));
    }
  }
  for (const file of expansion?.procedures.flatMap(({ send }) => send) ?? []) file.from = pathOf(file.from);
  const probes = campaign.probes.map(probeOf);
  for (const [index, threshold] of campaign.thresholds.entries()) {
    try {
      if (index === campaignLimits.thresholds) checkThresholdCount(campaign.thresholds);
      if (index < campaignLimits.thresholds) parseThreshold(threshold);
    } catch (error) {
      place.at('thresholds', index).error(messageOf(error));
    }
  }
  const { thresholds, baseline: reference } = campaign;
  const isPath =
    (/[\\/.]/.test(reference) && !ownValueIn(reference)) || (reference !== '' && existsSync(pathOf(reference)));
  const baseline = isPath ? pathOf(reference) : reference || undefined;
  return (
    expansion && {
      ...expansion,
      probes,
      thresholds,
      baseline,
      hostSupply: expansion.hostSupply && { ...expansion.hostSupply, folder },
    }
  );
}

/** Checks every point. `path` names the campaign and says where its other files are, and need not hold `source`. */
export async function readCampaignFile(
  path: string,
  source: Uint8Array | string,
  overrides: ConfigOverrides = {},
): Promise<CampaignReading> {
  const place = new Place();
  const folder = dirname(resolve(path));
  const sweep = kindOf(source) === 'sweep' ? readMessage('ExperimentConfig', source) : undefined;
  const ours = sweep ? undefined : readMessage('Campaign', source);
  const expansion =
    (sweep?.message && (await fromSweep(place, sweep.message, folder, overrides))) ??
    (ours?.message &&
      (await fromCampaign(place, { campaign: ours.message, written: ours.written }, folder, overrides)));
  // A shared variant is checked with each configuration, and may be faulted by each.
  const findings = [...new Map(place.findings.map((finding) => [JSON.stringify(finding), finding])).values()];
  return {
    expansion: expansion && place.errorCount === 0 ? { ...expansion, name: expansion.name || parse(path).name } : null,
    diagnostics: (sweep ?? ours)?.diagnosticsWith(findings) ?? [],
  };
}

/**
 * Throws an 'input' ProblemError that lists every problem as `file:line:column: message`.
 * With `orConfig`, a plain config is a campaign of one point.
 */
export async function loadCampaignFile(
  path: string,
  { orConfig, ...overrides }: ConfigOverrides & { orConfig?: boolean } = {},
): Promise<LoadedCampaign> {
  const source = await readSourceFile(path);
  const asConfig = kindOf(source) === 'config' ? readMessage('Experiment', source) : null;
  if (asConfig?.written.trafficPatterns) {
    if (!orConfig)
      throw inputError(
        `${path} is one config, not a sweep or campaign file.`,
        '`verbslab run` runs it.',
        'config-not-campaign',
      );
    const { config, warnings } = await loadConfigFile(path, overrides);
    const campaign = create('Campaign', { name: parse(path).name, description: config.description });
    const expansion = expandCampaign(new Place(), { campaign, written: {}, base: asConfig.message }, overrides);
    if (!expansion) throw inputError(`${path} is too large to be queued.`);
    return { expansion, source, warnings };
  }
  const { expansion, diagnostics } = await readCampaignFile(path, source, overrides);
  // Whoever shows a warning marks it as one.
  const problems = diagnostics.map(
    (one): Problem => ({
      kind: 'input',
      code: 'bad-input',
      message: describeDiagnostic(path, expansion ? { ...one, severity: 'error' } : one),
    }),
  );
  if (!expansion) throw new ProblemError(...(problems as [Problem, ...Problem[]]));
  return { expansion, source, warnings: problems };
}
