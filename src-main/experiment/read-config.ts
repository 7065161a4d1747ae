import { nsToDuration } from '../../src-shared/common/duration.ts';
import { type Diagnostic, isError } from '../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { create } from '../../src-shared/wire/codec.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../src-shared/wire/reflection.ts';
import { checkConfig } from './check-config.ts';
import { withDefaults } from './defaults.ts';
import { kindByNames } from './file-kind.ts';
import { readMessage } from './read-message.ts';
import { findField } from './syntax/fields.ts';

/** A change that a flag makes to a config. */
export interface FlagChange {
  /** As it was typed. Problems with its `fields` are reported against it. */
  flag: string;
  fields: readonly string[];
  /** Says why, if it does not fit. */
  apply: (config: Experiment) => string | undefined;
}

export interface ConfigOverrides {
  changes?: readonly FlagChange[];
  /** Replaces every pattern's experiment_time. */
  experimentTimeNs?: number;
}

export interface ConfigReading {
  /** With its defaults. Null if any diagnostic is an error. */
  config: Experiment | null;
  /** The config as written, even if it cannot run. Null if the text could not be read whole. */
  draft: Experiment | null;
  diagnostics: Diagnostic[];
}

const REPORT_NAMES = /^(config|follower_?results|end_?timestamp)$/i;

function otherKind(names: readonly string[]): string | undefined {
  if (names.some((name) => name !== 'description' && findField(typeOf('Experiment'), name))) return undefined;
  const kind = kindByNames(names);
  if (kind === 'sweep') {
    return 'This is a sweep file, not a config. One experiment of it is the file that traffic_pattern_template_file_path names. `verbslab sweep` or the Campaigns screen runs them all.';
  }
  if (kind === 'campaign')
    return 'This is a campaign file, not a config. `verbslab sweep` or the Campaigns screen runs it.';
  if (kind === 'spec')
    return "This is an acceptance's spec, not a config. `verbslab accept` or the Accept screen takes it.";
  if (names.some((name) => REPORT_NAMES.test(name))) {
    return "This is a run's report, not a config. The run's folder has the config as config.textpb.";
  }
  return undefined;
}

function withChanges(config: Experiment, changes: readonly FlagChange[]): Experiment {
  if (changes.length === 0) return config;
  const draft = structuredClone(config);
  for (const { flag, apply } of changes) {
    const misfit = apply(draft);
    if (misfit) throw inputError(`${flag}: ${misfit}`);
  }
  return withDefaults(create('Experiment', draft), draft);
}

/** Throws an 'input' ProblemError for a change that does not fit. */
export function withOverrides(source: Experiment, { experimentTimeNs, changes = [] }: ConfigOverrides): Experiment {
  const config = withChanges(source, changes);
  if (experimentTimeNs === undefined) return config;
  const trafficPatterns = config.trafficPatterns.map((pattern) => ({
    ...pattern,
    trafficCharacteristics: pattern.trafficCharacteristics && {
      ...pattern.trafficCharacteristics,
      experimentTime: nsToDuration(experimentTimeNs),
    },
  }));
  return { ...config, trafficPatterns };
}

/** Reads and checks a config in text format or ProtoJSON. */
export function readConfig(source: Uint8Array | string, overrides: ConfigOverrides = {}): ConfigReading {
  const { message: draft, diagnostics } = readMessage('Experiment', source, {
    otherKind,
    check: (config, written) => checkConfig(withOverrides(withDefaults(config, written), overrides)),
  });
  const config = draft && !diagnostics.some(isError) ? withOverrides(withDefaults(draft), overrides) : null;
  return { config, draft, diagnostics };
}
