import type { ReactNode } from 'react';
import { MAX_NAME_LENGTH } from '../../../../src-shared/api/limits.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import type { CampaignResults } from '../../../../src-shared/model/campaigns/results.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
import { targetName } from '../../../parts/runs/badges.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { Button } from '../../../ui/button.tsx';
import { Facts } from '../../../ui/facts.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { editCampaign } from '../new/store.ts';

// Laying out more would hold up the page.
const MOST_SHOWN = 40_000;

function About({ results }: { results: CampaignResults }): ReactNode {
  const { id, description, target, tags, createdAt, startedAt, endedAt, folder, combinations, trials } = results;
  const facts = [
    ['Description', description],
    ['Hosts', targetName(target)],
    ['Size', `${counted(combinations.length, 'combination')}, ${counted(trials, 'trial')} of each`],
    ['Tags', tags.join(', ')],
    ['Added', localTime(createdAt)],
    ['Started', startedAt && localTime(startedAt)],
    ['Ended', endedAt && localTime(endedAt)],
    ['Id', id],
    ['Folder', folder],
  ] as const;
  return (
    <Panel title="About this campaign">
      <Facts facts={facts.filter(([, text]) => text)} />
    </Panel>
  );
}

export function AboutTab({ id, results }: { id: string; results: CampaignResults }): ReactNode {
  const source = useQuery('campaigns.source', { id });
  const { value: text } = source;
  const name = results.name.slice(0, MAX_NAME_LENGTH);
  const edit = text && (
    <Button variant="quiet" icon="edit" onClick={() => attempt(() => editCampaign(name, text))}>
      Start a new campaign from it
    </Button>
  );
  return (
    <>
      <About results={results} />
      <Panel title="Its text" actions={edit} className="grow" flush>
        <Loaded query={source}>
          {(whole) => (
            <pre className="log" tabIndex={0}>
              {whole.length > MOST_SHOWN ? `${whole.slice(0, MOST_SHOWN)}\n…` : whole}
            </pre>
          )}
        </Loaded>
      </Panel>
    </>
  );
}
