/** In the order of the navigation, and of the window's Go menu. */
export const screenTitles = {
  home: 'Home',
  hosts: 'Hosts',
  experiment: 'Experiment',
  run: 'Run',
  results: 'Results',
  campaigns: 'Campaigns',
  fabric: 'Fabric',
};

export type ScreenId = keyof typeof screenTitles;
