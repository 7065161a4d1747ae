import { z } from 'zod';
import { call, download, event, noArgs } from './define.ts';

export const themeChoice = z.enum(['system', 'light', 'dark']);
export type ThemeChoice = z.infer<typeof themeChoice>;

export type ExperimentAction = 'new' | 'open' | 'save' | 'saveFile';

export type MenuCommand = { type: 'go'; screen: string } | { type: 'experiment'; action: ExperimentAction };

export const appApi = {
  theme: call(noArgs).returns<ThemeChoice>(),
  setTheme: call(themeChoice).returns(),
  /** Whether "This computer" can be a target. Followers need Linux. */
  canRunFollowers: call(noArgs).returns<boolean>(),
  /** What is under way that quitting would cut short. */
  activities: call(noArgs).returns<string[]>(),
  activitiesChanged: event<string[]>(),
  menu: event<MenuCommand>(),
  /** Saves something that the page made, such as a chart's picture. */
  file: download(z.object({ fileName: z.string().min(1), content: z.string(), encoding: z.enum(['utf8', 'base64']) })),
};
