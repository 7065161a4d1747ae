// What sweep files and campaign files both come to: a list of checked configs, each with the values that made it.

import { counted, formatBytes, formatCount } from '../../../src-shared/common/units.ts';
import type { CampaignOverview, Procedure } from '../../../src-shared/model/campaigns/plan.ts';
import type { ParameterValue } from '../../../src-shared/model/campaigns/record.ts';
import { type FieldIssue, type FieldPath, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Probe } from '../../../src-shared/model/probes/probes.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { checkConfig } from '../check-config.ts';
import type { Place } from '../checks/place.ts';
import { withDefaults } from '../defaults.ts';
import { experimentText, plannedNsOf } from '../experiment.ts';
import { atUsualSize, followersWanted } from '../group.ts';
import { campaignLimits, limits } from '../limits.ts';
import { type ConfigOverrides, withOverrides } from '../read-config.ts';

export type Combination = CampaignOverview['combinations'][number] & {
  /** What follows the number in its file's name. */
  fileStem: string;
  /** Null for a timed command. */
  configText: string | null;
};

export interface Expansion extends Omit<CampaignOverview, 'combinations' | 'pointCount' | 'plannedNs'> {
  combinations: Combination[];
  /** The names of the config's fields that take more than one value. */
  variedFields: string[];
  remoteDir?: string;
  probes?: Probe[];
  thresholds?: string[];
  baseline?: string;
}

/** One change to a config. */
export interface Change {
  /** Where the file asks for it. */
  place: Place;
  /** The names of the fields that it sets, by which a problem is traced to it. */
  fields: readonly string[];
  /** Says why not, if it does not fit. */
  apply(config: Experiment): string | undefined;
  shownAs?: { parameter: string; value: ParameterValue };
}

export function plainProcedure(name = ''): Procedure {
  return { name, env: {}, send: [], fetch: [], setUp: [], before: [], timedCommand: [], after: [], tearDown: [] };
}

export function valuesOf(changes: readonly Pick<Change, 'shownAs'>[]): Pick<Combination, 'label' | 'values'> {
  const shown = changes.flatMap(({ shownAs }) => shownAs ?? []);
  return {
    label: shown.map(({ parameter, value }) => `${parameter}=${value.text}`).join(' '),
    values: Object.fromEntries(shown.map(({ parameter, value }) => [parameter, value])),
  };
}

/** Tells whether so many points are allowed, and reports it if not. */
export function admitsPoints(place: Place, combinations: number, trials: number): boolean {
  if (combinations * trials <= campaignLimits.points) return true;
  place.error(
    `This makes ${formatCount(combinations * trials)} points (${counted(combinations, 'combination')}, ${counted(trials, 'trial')}), over the limit of ${formatCount(campaignLimits.points)}. Split it.`,
  );
  return false;
}

function pathText(path: FieldPath): string {
  return path.map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${step}`)).join('');
}

export type BuiltConfig = Pick<Combination, 'label' | 'values' | 'configText' | 'groupSize' | 'takesAll' | 'plannedNs'>;

/** Makes and checks configs. A problem that many of them share is reported once, for the first. */
export class ConfigBuilder {
  private readonly reported = new Set<string>();
  private totalBytes = 0;

  constructor(
    private readonly base: Experiment,
    private readonly overrides: ConfigOverrides,
  ) {}

  /** Null if it cannot run. `fallback` takes the problems that no change accounts for. `finish` gets a sound config. */
  build(changes: readonly Change[], fallback: Place, finish?: (config: Experiment) => void): BuiltConfig | null {
    if (fallback.errorCount > limits.diagnostics || this.totalBytes > campaignLimits.configBytes) return null;
    const { label, values } = valuesOf(changes);
    const report = (place: Place, { severity, message, path }: FieldIssue): null => {
      if (this.reported.has(message)) return null;
      this.reported.add(message);
      const where = [label && `With ${label}`, pathText(path)].filter(Boolean).join(', at ');
      place[severity === 'error' ? 'error' : 'warn'](where ? `${where}: ${message}` : message);
      return null;
    };
    const refuse = (place: Place, message: string) => report(place, { severity: 'error', message, path: [] });

    const draft = structuredClone(this.base);
    // Changes bring only the fields that they give, so after this a ratio of 0 is one that a change asked for.
    for (const entry of draft.trafficPatterns.flatMap((pattern) => pattern.trafficCharacteristics?.opRatio ?? [])) {
      if (entry.ratio === 0) Reflect.deleteProperty(entry, 'ratio');
    }
    for (const change of changes) {
      const misfit = change.apply(draft);
      if (misfit) return refuse(change.place, misfit);
    }
    const config = withOverrides(withDefaults(create('Experiment', draft), draft), this.overrides);
    const findings = checkConfig(config);
    for (const finding of findings) {
      const cause = changes.findLast(({ fields }) => fields.some((field) => finding.path.includes(field)));
      report(cause?.place ?? fallback, finding);
    }
    if (findings.some(isError)) return null;
    finish?.(config);
    const configText = experimentText(config);
    this.totalBytes += configText.length;
    if (configText.length > limits.fileBytes) {
      return refuse(fallback, `The config is over the limit of ${formatBytes(limits.fileBytes)}.`);
    }
    if (this.totalBytes > campaignLimits.configBytes) {
      return refuse(
        fallback,
        `The configs so far are over the limit of ${formatBytes(campaignLimits.configBytes)} in all.`,
      );
    }
    const needs = {
      groupSize: atUsualSize(config).groupSize,
      ...(followersWanted(config) === undefined && { takesAll: true }),
    };
    return { label, values, configText, ...needs, plannedNs: plannedNsOf(config) };
  }
}

export function overviewOfExpansion(expansion: Expansion): CampaignOverview {
  const { combinations, variedFields: _varied, remoteDir: _remoteDir, probes: _probes, ...rest } = expansion;
  return {
    ...rest,
    combinations: combinations.map(({ fileStem: _stem, configText: _text, ...shown }) => shown),
    pointCount: combinations.length * rest.trials,
    plannedNs: combinations.reduce((ns, { plannedNs }) => ns + plannedNs, 0) * rest.trials,
  };
}

const LONGEST_STEM = 200;

export function configFileName(number: number, { fileStem }: Combination): string {
  return `${number}${fileStem && `_${fileStem.slice(0, LONGEST_STEM)}`}.textpb`;
}

/** What `--write` writes. A sweep has a file for each repetition, which varies last, as VerbsMarks numbers them. */
export function configFilesOf({ kind, combinations, trials }: Expansion): { name: string; text: string }[] {
  const copies = kind === 'sweep' ? trials : 1;
  return combinations.flatMap((combination, index) => {
    const text = combination.configText;
    if (text === null) return [];
    return Array.from({ length: copies }, (_, copy) => ({
      name: configFileName(index * copies + copy + 1, combination),
      text,
    }));
  });
}
