import { create } from 'zustand';
import { navigate } from './router.ts';

export interface ChosenExperiment {
  name: string;
  /** The config, in text format. */
  text: string;
}

/** The experiment that another screen has handed to the Run screen. */
export const useRunRequest = create<{ experiment: ChosenExperiment | null }>(() => ({ experiment: null }));

export function requestRun(experiment: ChosenExperiment): void {
  useRunRequest.setState({ experiment });
  navigate('run');
}
