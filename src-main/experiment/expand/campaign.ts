// Our own campaign file, checked and expanded.

import { counted, formatCount } from '../../../src-shared/common/units.ts';
import type { Procedure } from '../../../src-shared/model/campaigns/plan.ts';
import { CONFIGURATION_PARAMETER } from '../../../src-shared/model/campaigns/record.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import type { Campaign, Configuration, Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import type { Place } from '../checks/place.ts';
import { campaignLimits } from '../limits.ts';
import type { ConfigOverrides } from '../read-config.ts';
import { quoted } from '../syntax/wording.ts';
import { admitsPoints, type Change, type Combination, ConfigBuilder, type Expansion, valuesOf } from './expansion.ts';
import { layOver } from './field-paths.ts';
import { hostSupplyOf, procedureOf } from './procedures.ts';
import { trialBudgetOf } from './trial-budget.ts';
import { type Axis, checkAxes, combine, settingAxis, variantAxis } from './variants.ts';

/** The part of a campaign's text in which an absent field differs from a 0. */
export interface WrittenCampaign {
  configurations?: { config?: Record<string, unknown> }[];
}

interface Branch {
  place: Place;
  procedure: Procedure;
  overlay: Change;
  axes: Axis[];
}

const isTimed = ({ timedCommand }: Pick<Configuration | Procedure, 'timedCommand'>): boolean => timedCommand.length > 0;

function checkConfiguration(place: Place, configuration: Configuration, earlierNames: readonly string[]): void {
  const { name, config, set, variants } = configuration;
  if (name.trim() === '') place.error('This configuration needs a name.');
  else if (earlierNames.includes(name)) place.at('name').error(`An earlier configuration is named ${quoted(name)}.`);
  if (isTimed(configuration) && (config || set.length + variants.length > 0)) {
    place
      .at('timed_command')
      .error('A timed_command takes the place of an experiment, so it cannot stand beside config, set or variants.');
  }
}

function branchesOf(place: Place, campaign: Campaign, written: WrittenCampaign): Branch[] {
  const names = campaign.configurations.map(({ name }) => name);
  const shared = campaign.variants.map((variant, index) => variantAxis(place.at('variants', index), variant));
  const configurations = names.length > 0 ? campaign.configurations : [create('Configuration', {})];
  if (configurations.every(isTimed)) {
    const reason = 'every configuration is a timed command';
    if (shared.length > 0) place.at('variants').noEffect(reason);
    if (campaign.base ?? campaign.baseFile) place.at(campaign.base ? 'base' : 'base_file').noEffect(reason);
  }
  return configurations.map((configuration, index) => {
    const { name, set, variants } = configuration;
    const at = names.length > 0 ? place.at('configurations', index) : place.at(campaign.base ? 'base' : 'base_file');
    if (names.length > 0) checkConfiguration(at, configuration, names.slice(0, index));
    const axes = [
      ...set.map((setting, which) => settingAxis(at.at('set', which), setting)),
      ...(isTimed(configuration) ? [] : shared),
      ...variants.map((variant, which) => variantAxis(at.at('variants', which), variant)),
    ];
    checkAxes(axes, names, CONFIGURATION_PARAMETER);
    const overlay: Change = {
      place: at,
      fields: [],
      shownAs: name ? { parameter: CONFIGURATION_PARAMETER, value: { text: name, number: null } } : undefined,
      apply(config) {
        layOver(config as never, written.configurations?.[index]?.config ?? {}, typeOf('Experiment'));
        return undefined;
      },
    };
    return { place: at, procedure: procedureOf(at, configuration), overlay, axes };
  });
}

/** For each branch, the changes that make each of its combinations. Null if there are too many. */
function rowsOf(place: Place, branches: readonly Branch[], trials: number): Change[][][] | null {
  const all: Change[][][] = [];
  let count = 0;
  for (const { place: at, procedure, overlay, axes } of branches) {
    const rows = combine(axes, procedure.name, campaignLimits.points - count);
    if (!rows) {
      at.error(
        `The variants make too many combinations. The limit is ${formatCount(campaignLimits.points)} points, at ${counted(trials, 'trial')} for each. Split the campaign.`,
      );
      return null;
    }
    if (rows.length === 0) at.error('require and conflict leave no combination to run.');
    count += rows.length;
    all.push(rows.map((row) => [overlay, ...row]));
  }
  const used = new Set(all.flat(2));
  for (const option of new Set(branches.flatMap(({ axes }) => axes.flatMap(({ options }) => options)))) {
    if (!used.has(option) && place.errorCount === 0)
      option.place.warn('require and conflict leave this choice out of every combination.');
  }
  return admitsPoints(place.at('trials'), count, trials) ? all : null;
}

function fileStemOf({ values }: Pick<Combination, 'values'>): string {
  const plain = (text: string) => text.replace(/[^A-Za-z0-9.-]/g, '');
  return Object.entries(values)
    .map(([name, { text }]) => (name === CONFIGURATION_PARAMETER ? plain(text) : `${plain(name)}-${plain(text)}`))
    .join('_');
}

/** `base` is the file's own, or the one that it names. Reports at `place`, and returns null if anything is wrong. */
export function expandCampaign(
  place: Place,
  { campaign, written, base }: { campaign: Campaign; written: WrittenCampaign; base: Experiment | null },
  overrides: ConfigOverrides,
): Expansion | null {
  place.at('trials').within(campaign.trials, 0);
  for (const [index, tag] of campaign.tags.entries())
    if (tag.trim() === '') place.at('tags', index).error('A tag cannot be empty.');
  if (!base && campaign.configurations.length === 0)
    place.error('There is nothing to run. Add base { ... } or base_file.');
  const hostSupply = campaign.hosts && hostSupplyOf(place.at('hosts'), campaign.hosts);
  const branches = branchesOf(place, campaign, written);
  const variants = [...new Set(branches.flatMap(({ axes }) => axes))].filter(({ parameter }) => parameter);
  for (const { place: at, paths } of overrides.experimentTimeNs === undefined ? [] : variants) {
    if (paths.flat().some(({ field }) => field.name === 'experimentTime'))
      at.error('The measured time that was given would replace the values of this variant. Leave out one of them.');
  }
  const untilConclusive = campaign.untilConclusive && trialBudgetOf(place, campaign.trials, campaign.untilConclusive);
  const trials = untilConclusive?.firstTrials ?? Math.max(1, campaign.trials);
  const rows = place.errorCount === 0 ? rowsOf(place, branches, untilConclusive?.maxTrials ?? trials) : null;
  if (!rows || place.errorCount > 0) return null;

  const builder = new ConfigBuilder(base ?? create('Experiment', {}), overrides);
  const combinations = branches.flatMap(({ place: at, procedure }, index) =>
    (rows[index] ?? []).flatMap((changes) => {
      const plannedNs = Math.max(...procedure.timedCommand.map((call) => call.delayNs + call.timeLimitNs));
      const built = isTimed(procedure)
        ? { ...valuesOf(changes), configText: null, groupSize: 0, plannedNs }
        : builder.build(changes, at);
      return built ? { ...built, procedure: index, fileStem: fileStemOf(built) } : [];
    }),
  );
  if (place.errorCount > 0) return null;
  return {
    kind: 'campaign',
    name: campaign.name,
    description: campaign.description,
    tags: campaign.tags,
    trials,
    ...(untilConclusive && { untilConclusive }),
    parameters: [...new Set(combinations.flatMap(({ values }) => Object.keys(values)))],
    variedFields: variants.flatMap(({ options }) => options[1]?.fields ?? []),
    combinations,
    procedures: branches.map(({ procedure }) => procedure),
    hosts: [],
    hostSupply,
  };
}
