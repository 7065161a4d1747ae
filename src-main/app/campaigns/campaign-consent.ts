// A campaign file can run anything, so the app runs none of its steps until the user has seen them.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import type { ConsentRequest, Step } from '../../../src-shared/api/campaigns.ts';
import { formatNs } from '../../../src-shared/common/units.ts';
import {
  commandText,
  type HostCall,
  type LocalCall,
  type Procedure,
  stageNames,
  stages,
} from '../../../src-shared/model/campaigns/plan.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { type CampaignPlan, readPlan } from '../../results/campaigns/plan-file.ts';
import { StoredFile } from '../../storage/stored-json.ts';

type Work = Pick<CampaignPlan, 'procedures' | 'hostSupply'>;

const consentFile = ({ folder }: StoredCampaign) =>
  new StoredFile(join(folder, 'consent.json'), formats.consent, z.object({ givenAt: z.iso.datetime() }));

function commandStep(place: string, field: string, call: LocalCall & Partial<HostCall>): Step {
  const { args, timeLimitNs, sudo = false, onHosts = [], delayNs = 0 } = call;
  const notes = [
    onHosts.length > 0 && `host ${onHosts.join(' and ')}`,
    delayNs > 0 && `after ${formatNs(delayNs)}`,
    `at most ${formatNs(timeLimitNs)}`,
  ];
  return { place, field, text: commandText(args), sudo, notes: notes.filter((note) => note !== false) };
}

function procedureSteps(procedure: Procedure): Step[] {
  const place = procedure.name ? `On the hosts, for ${procedure.name}` : 'On the hosts';
  const plain = (field: string, word: string, notes: string[] = []) => ({
    place,
    field,
    text: commandText([word]),
    sudo: false,
    notes,
  });
  return [
    ...Object.entries(procedure.env).map(([name, value]) => plain('env', `${name}=${value}`)),
    ...procedure.send.map((file) => plain('send', file.from, [`as ${file.to}`, ...(file.private ? ['private'] : [])])),
    ...stages.flatMap((stage) => procedure[stage].map((call) => commandStep(place, stageNames[stage], call))),
    ...procedure.fetch.map((path) => plain('fetch', path)),
  ];
}

/** Variables and files count too: a library that is sent and preloaded is as good as a command. */
export function stepsOf({ procedures, hostSupply }: Work): Step[] {
  const local = (['acquire', 'release'] as const).flatMap((field) =>
    hostSupply ? commandStep('On this computer', field, hostSupply[field]) : [],
  );
  return [...local, ...procedures.flatMap(procedureSteps)];
}

/** Null where there is nothing to agree to. Consent is to these steps on these hosts, and to no others. */
export function consentRequest(name: string, target: Target, work: Work): ConsentRequest | null {
  const steps = stepsOf(work);
  const digest = createHash('sha256')
    .update(JSON.stringify([steps, target, work.hostSupply]))
    .digest('hex');
  return steps.length > 0 ? { digest, name, target: target.description, steps } : null;
}

/** For a campaign on disk, which may have come from the command line. One that has begun was let begin. */
export async function consentOwed(campaign: StoredCampaign): Promise<ConsentRequest | null> {
  if (campaign.record.startedAt !== null || (await consentFile(campaign).read())) return null;
  const plan = await readPlan(campaign.folder);
  return consentRequest(campaign.record.name, plan.target, plan);
}

export function keepConsent(campaign: StoredCampaign): Promise<void> {
  return consentFile(campaign).write({ givenAt: new Date().toISOString() });
}
