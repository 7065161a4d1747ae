// An experiment: all that affects a result. It is what is stored, hashed, swept, compared and edited.

import { create, type Init } from '../../src-shared/wire/codec.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { fromText, toText } from '../../src-shared/wire/reflection.ts';
import { withDefaults } from './defaults.ts';
import { endNs, patternIds, withLoadShares } from './pattern.ts';

export type { Experiment };

/** As it runs and is stored: ids, defaults and expected_offered_load_ratio are filled in. Doing it again changes nothing. */
export function completed(source: Experiment): Experiment {
  const ids = patternIds(source.trafficPatterns);
  const trafficPatterns = withDefaults(source).trafficPatterns.map((pattern, index) => ({
    ...pattern,
    globalTrafficId: ids[index] ?? 0,
    trafficCharacteristics: pattern.trafficCharacteristics && withLoadShares(pattern.trafficCharacteristics),
  }));
  return { ...source, trafficPatterns };
}

/** For an experiment that a study makes. It is complete, and is not checked. */
export function createExperiment(fields: Init<Experiment>): Experiment {
  return completed(create('Experiment', fields));
}

/** The longest pattern's delay, buffers and time. */
export function plannedNsOf({ trafficPatterns }: Experiment): number {
  return Math.max(0, ...trafficPatterns.map(endNs));
}

/** As a run's folder keeps it. The run's digest is of this text. */
export function experimentText(experiment: Experiment): string {
  return toText('Experiment', experiment);
}

/** For text that VerbsLab wrote. What users write goes through `readConfig`. */
export function storedExperiment(text: string): Experiment {
  return fromText('Experiment', text);
}
