import type { ReactNode } from 'react';
import type { CampaignAnalysis } from '../../../../../src-shared/api/campaigns.ts';
import { listSome } from '../../../../../src-shared/common/many-hosts.ts';
import type { Campaign } from '../../../../../src-shared/wire/generated/messages.ts';
import { commaList, time, wholeNumber, words } from '../../../../parts/experiment/notations.ts';
import { Flag, Input } from '../../../../parts/form/controls.tsx';
import { FormPanel } from '../../../../parts/form/form-panel.tsx';
import { Inside, Section } from '../../../../parts/form/structure.tsx';
import { Button } from '../../../../ui/button.tsx';
import { EmptyState } from '../../../../ui/states.tsx';
import { campaignDraft, useCampaign } from '../store.ts';
import type { Preview } from '../use-preview.ts';
import { asBase, BaseControls } from './base-controls.tsx';
import { ThresholdsSection } from './thresholds-section.tsx';
import { VariantsSection } from './variants-section.tsx';

const makeItTheBase = (): void => campaignDraft.setText(asBase(useCampaign.getState().draft?.text ?? ''));

const withoutForm: Record<CampaignAnalysis['kind'], ReactNode> = {
  campaign: (
    <EmptyState icon="edit" title="The text cannot be read yet">
      Mend the errors listed under it, or pick an example.
    </EmptyState>
  ),
  sweep: (
    <EmptyState icon="edit" title="This is a VerbsMarks sweep file">
      It runs as it is, and is edited as text.
    </EmptyState>
  ),
  config: (
    <EmptyState icon="experiment" title="This is one experiment">
      <Button onClick={makeItTheBase}>Make it a campaign's base</Button>
    </EmptyState>
  ),
};

/** What the form has no controls for is never out of mind. */
function OnlyInText({ campaign: { configurations, probes, hosts } }: { campaign: Campaign }): ReactNode {
  const parts = [
    configurations.length > 0 && `the configurations (${listSome(configurations.map(({ name }) => name))})`,
    probes.length > 0 && 'the probes',
    hosts && 'the commands that get the hosts',
  ].filter((part) => typeof part === 'string');
  return parts.length > 0 && <p className="wide muted">Edit {new Intl.ListFormat('en').format(parts)} in the text.</p>;
}

function Trials({ campaign: { untilConclusive } }: { campaign: Campaign }): ReactNode {
  return (
    <Section title="Trials">
      <Input
        at="trials"
        label={untilConclusive ? 'Trials at least' : 'Trials of each'}
        as={wholeNumber}
        unset={untilConclusive ? '3' : '1'}
      />
      <Flag at="until_conclusive" label="Go on until the thresholds in % are conclusive" initial={{}} />
      {untilConclusive && (
        <div className="wide form-grid">
          <Inside at="until_conclusive">
            <Input at="max_trials" label="Trials at most" as={wholeNumber} unset="50" />
            <Input at="max_time" label="Time at most" as={time} unset="No limit" />
          </Inside>
        </div>
      )}
    </Section>
  );
}

export function CampaignForm({ preview }: { preview?: Preview }): ReactNode {
  const kind = useCampaign((state) => state.analysis?.kind ?? 'campaign');
  const campaign = useCampaign((state) => state.readable?.values);
  const fileName = useCampaign((state) => state.draft?.name);
  return (
    <FormPanel unreadable={withoutForm[kind]}>
      {campaign && kind === 'campaign' && (
        <div className="form-scroll">
          <Section title="Campaign">
            <Input at="name" label="Name" as={words} unset={fileName || 'campaign'} />
            <BaseControls campaign={campaign} />
            <OnlyInText campaign={campaign} />
          </Section>
          <VariantsSection variants={campaign.variants} />
          <Trials campaign={campaign} />
          <ThresholdsSection campaign={campaign} overview={preview?.overview} />
          <Section title="Notes" folded>
            <Input at="description" label="Description" as={words} unset="What this campaign is for" wide />
            <Input at="tags" label="The file's tags" as={commaList} unset="Separated by commas" wide />
          </Section>
        </div>
      )}
    </FormPanel>
  );
}
