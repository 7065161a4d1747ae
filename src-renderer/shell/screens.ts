import { type ComponentType, lazy } from 'react';
import { type ScreenId, screenTitles } from '../../src-shared/api/screen-titles.ts';
import type { IconName } from '../ui/icon.tsx';

// Each screen's code is loaded when it is first shown.
const views: Record<ScreenId, { icon: IconName; View: ComponentType }> = {
  home: { icon: 'home', View: lazy(() => import('../screens/home/home-screen.tsx')) },
  hosts: { icon: 'hosts', View: lazy(() => import('../screens/hosts/hosts-screen.tsx')) },
  experiment: { icon: 'experiment', View: lazy(() => import('../screens/experiment/experiment-screen.tsx')) },
  run: { icon: 'pulse', View: lazy(() => import('../screens/run/run-screen.tsx')) },
  results: { icon: 'results', View: lazy(() => import('../screens/results/results-screen.tsx')) },
  campaigns: { icon: 'campaigns', View: lazy(() => import('../screens/campaigns/campaigns-screen.tsx')) },
  fabric: { icon: 'fabric', View: lazy(() => import('../screens/fabric/fabric-screen.tsx')) },
  accept: { icon: 'good', View: lazy(() => import('../screens/accept/accept-screen.tsx')) },
};

export const screens = Object.entries(screenTitles).map(([id, title]) => ({ id, title, ...views[id as ScreenId] }));
