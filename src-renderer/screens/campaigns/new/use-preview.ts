import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { CampaignPreview, Proposal } from '../../../../src-shared/api/campaigns.ts';
import { problemsOf } from '../../../../src-shared/model/problem.ts';
import { call } from '../../../platform/api.ts';
import { queries } from '../../../platform/queries.ts';

/** Every combination is checked, so it waits for a pause in the typing. */
const SETTLE_MS = 250;

export type Preview = CampaignPreview & { of: Proposal };

async function previewOf(proposal: Proposal, signal: AbortSignal): Promise<Preview> {
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  signal.throwIfAborted();
  const refused = (error: unknown) => ({ diagnostics: [], overview: null, steps: [], problems: problemsOf(error) });
  return { ...(await call('campaigns.preview', proposal).catch(refused)), of: proposal };
}

/** The latest, which is out of date unless it is `of` this very proposal. */
export function usePreview(proposal: Proposal): Preview | undefined {
  const { data, isPlaceholderData } = useQuery(
    {
      queryKey: ['campaigns.preview', proposal],
      queryFn: ({ signal }) => previewOf(proposal, signal),
      placeholderData: keepPreviousData,
    },
    queries,
  );
  return useMemo(
    () => (data && !isPlaceholderData ? { ...data, of: proposal } : data),
    [data, isPlaceholderData, proposal],
  );
}
