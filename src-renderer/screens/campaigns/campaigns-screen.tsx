import '../../parts/runs/pages.css';
import '../../parts/runs/parts.css';
import './campaigns.css';
import type { ReactNode } from 'react';
import { useRoute } from '../../state/router.ts';
import { ConsentDialog } from './consent.tsx';
import { ListView } from './list-view.tsx';
import { NewCampaign } from './new/new-campaign.tsx';
import { CampaignPage } from './one/campaign-page.tsx';

/** `campaigns` is the queue, `campaigns/new` the editor, and `campaigns/ID` one campaign. */
export default function CampaignsScreen(): ReactNode {
  const [id] = useRoute((route) => route.path);
  return (
    <>
      {id === undefined ? <ListView /> : id === 'new' ? <NewCampaign /> : <CampaignPage key={id} id={id} />}
      <ConsentDialog />
    </>
  );
}
