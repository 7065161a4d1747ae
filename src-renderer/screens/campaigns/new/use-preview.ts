import { useEffect, useState } from 'react';
import type { CampaignPreview, Proposal } from '../../../../src-shared/api/campaigns.ts';
import { problemsOf } from '../../../../src-shared/model/problem.ts';
import { call } from '../../../platform/api.ts';
import { useConnection } from '../../../platform/connection.ts';

/** Every combination is checked, so it waits for a pause in the typing. */
const SETTLE_MS = 250;

export type Preview = CampaignPreview & { of: Proposal };

/** The latest, which is out of date unless it is `of` this very proposal. */
export function usePreview(proposal: Proposal): Preview | undefined {
  const [preview, setPreview] = useState<Preview>();
  const generation = useConnection((connection) => connection.generation);
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(() => {
      void call('campaigns.preview', proposal)
        .catch((error: unknown) => ({ diagnostics: [], overview: null, steps: [], problems: problemsOf(error) }))
        .then((answer) => wanted && setPreview({ ...answer, of: proposal }));
    }, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [proposal, generation]);
  return preview;
}
