import { type ComponentType, lazy } from 'react';
import type { IconName } from '../ui/icon.tsx';

export interface ScreenEntry {
  id: string;
  title: string;
  icon: IconName;
  View: ComponentType;
}

/** In the order of the navigation. Each screen's code is loaded when it is first shown. */
export const screens: ScreenEntry[] = [
  { id: 'home', title: 'Home', icon: 'home', View: lazy(() => import('../screens/home/home-screen.tsx')) },
  { id: 'hosts', title: 'Hosts', icon: 'hosts', View: lazy(() => import('../screens/hosts/hosts-screen.tsx')) },
  {
    id: 'experiment',
    title: 'Experiment',
    icon: 'experiment',
    View: lazy(() => import('../screens/experiment/experiment-screen.tsx')),
  },
  { id: 'run', title: 'Run', icon: 'pulse', View: lazy(() => import('../screens/run/run-screen.tsx')) },
  {
    id: 'results',
    title: 'Results',
    icon: 'results',
    View: lazy(() => import('../screens/results/results-screen.tsx')),
  },
];
