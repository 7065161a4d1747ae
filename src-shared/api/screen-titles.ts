/** In the order of the navigation, and of the window's Go menu. */
export const screenTitles = {
  home: 'Home',
  hosts: 'Hosts',
  experiment: 'Experiment',
  run: 'Run',
  results: 'Results',
  campaigns: 'Campaigns',
  fabric: 'Fabric',
  accept: 'Accept',
};

export type ScreenId = keyof typeof screenTitles;

/** The navigation marks this activity on the Campaigns screen, and any other on the Run screen. */
export const QUEUE_ACTIVITY = 'The queue of campaigns is running.';
export const FABRIC_ACTIVITY = 'A fabric check is running.';
export const ACCEPT_ACTIVITY = 'An acceptance is running.';

export const runActivity = (name: string): string => `"${name}" is running.`;
