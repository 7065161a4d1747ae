// From the text in the page's editor to a campaign that can be queued.

import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import type { ResultOf } from '../../../src-shared/api/api.ts';
import type { CampaignAnalysis, CampaignPreview, Proposal } from '../../../src-shared/api/campaigns.ts';
import { inputError, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import { type Expansion, overviewOfExpansion } from '../../experiment/expand/expansion.ts';
import { kindOf, topNamesOf } from '../../experiment/file-kind.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { readMessage } from '../../experiment/read-message.ts';
import { criteriaForCampaign } from '../../findings/criteria.ts';
import { expandHome } from '../../hosts/ssh/config-files.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { cannotWrite, replaceFile } from '../../storage/files.ts';
import { dataFolder, shippedPath } from '../../storage/paths.ts';
import { type CampaignReading, readCampaignFile } from '../../studies/sweep/campaign-file.ts';
import { checkTarget, withFileHosts } from '../../studies/sweep/check-target.ts';
import { remoteOptions } from '../hosts/deployment-settings.ts';
import { fabricOf, targetOf } from '../hosts/targets.ts';
import { stepsOf } from './campaign-consent.ts';

const FIRST_EXAMPLE = 'message-sizes.textpb';
const ONE_CONFIG = 'This is one config, not a campaign or sweep. Put it inside base { }, and add variants or trials.';

const isConfig = (text: string): boolean => kindOf(text) === 'config' && !!readConfig(text).draft?.trafficPatterns[0];

/** A text with no settings yet is a campaign, so that the form can begin one. */
export function analyseCampaign({ text }: { text: string }): CampaignAnalysis {
  if (topNamesOf(text).length === 0) return { kind: 'campaign', values: create('Campaign', {}) };
  const kind = kindOf(text) === 'sweep' ? 'sweep' : isConfig(text) ? 'config' : 'campaign';
  return { kind, values: kind === 'campaign' ? readMessage('Campaign', text).message : null };
}

export async function campaignExamples(): Promise<ResultOf<'campaigns.examples'>> {
  const folder = shippedPath('examples', 'campaigns');
  const files = (await readdir(folder)).filter((file) => file.endsWith('.textpb')).sort();
  files.sort((a, b) => Number(b === FIRST_EXAMPLE) - Number(a === FIRST_EXAMPLE));
  return Promise.all(
    files.map(async (file) => {
      const text = (await readFile(join(folder, file), 'utf8')).replaceAll('\r\n', '\n');
      const { name } = parse(file);
      const [, title = name, description = ''] = /^# (.+)(?:\n#\n# (.+))?/.exec(text) ?? [];
      return { name, text, keptText: text, folder, title, description };
    }),
  );
}

/** Named by its contents, so that a text which names it never comes to mean another config. */
export async function keepBase(name: string, bytes: Uint8Array): Promise<string> {
  if (!readConfig(bytes).draft?.trafficPatterns[0]) {
    throw inputError(`${name} is not a config with traffic patterns.`, 'The Experiment screen shows its problems.');
  }
  const stem = parse(name)
    .name.replaceAll(/[^\w-]+/g, '-')
    .slice(0, 40);
  const hash = createHash('sha256').update(bytes).digest('hex').slice(0, 12);
  const path = join(dataFolder(), 'campaign-bases', `${stem}-${hash}.textpb`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, [decodeText(bytes)]);
    return path;
  } catch (error) {
    throw new ProblemError(cannotWrite(path, error));
  }
}

/** A text with no folder is read as if it lay in the data folder, and so finds none of the user's files by chance. */
export async function readProposal({ name, text, folder, timeNs }: Proposal): Promise<CampaignReading> {
  if (isConfig(text)) {
    const start = { start: 0, end: 0, line: 1, column: 1, path: [] };
    return { expansion: null, diagnostics: [{ severity: 'error', message: ONE_CONFIG, ...start }] };
  }
  const fileName = `${name.trim().replaceAll(/[\\/]/g, '-') || 'campaign'}.textpb`;
  const path = join(expandHome(folder.trim()) || dataFolder(), fileName);
  return readCampaignFile(path, text, { experimentTimeNs: timeNs });
}

const usesOwnHosts = ({ onOwnHosts }: Proposal, { hosts, hostSupply }: Expansion): boolean =>
  onOwnHosts && (hosts.length > 0 || hostSupply !== null);

/** Hosts that the user picks replace the file's, and the commands that would have supplied them. */
export function workOf(proposal: Proposal, expansion: Expansion): Pick<Expansion, 'procedures' | 'hostSupply'> {
  return { procedures: expansion.procedures, hostSupply: proposal.onOwnHosts ? expansion.hostSupply : null };
}

export async function proposedTarget(proposal: Proposal, expansion: Expansion): Promise<Target> {
  const { target } = proposal;

  if (usesOwnHosts(proposal, expansion))
    return { description: '', fabric: fabricOf(target), remote: { hosts: [], ...(await remoteOptions()) } };
  return targetOf(target);
}

export async function previewOf(proposal: Proposal): Promise<CampaignPreview> {
  const { expansion, diagnostics } = await readProposal(proposal);
  if (!expansion) return { diagnostics, overview: null, steps: [], problems: [] };
  const preview = {
    diagnostics,
    overview: overviewOfExpansion(expansion),
    steps: stepsOf(workOf(proposal, expansion)),
  };
  try {
    checkTarget(withFileHosts(await proposedTarget(proposal, expansion), expansion), expansion);
    await criteriaForCampaign(expansion, {});
    return { ...preview, problems: [] };
  } catch (error) {
    return { ...preview, problems: problemsOf(error) };
  }
}
