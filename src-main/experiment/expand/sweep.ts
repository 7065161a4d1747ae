// A VerbsMarks sweep file, checked and expanded.

import { type HostEntry, MAX_FOLLOWERS_PER_HOST } from '../../../src-shared/model/hosts/host-list.ts';
import type { Experiment, ExperimentConfig, SweepParameters } from '../../../src-shared/wire/generated/messages.ts';
import type { Place } from '../checks/place.ts';
import type { ConfigOverrides } from '../read-config.ts';
import { snakeName } from '../syntax/fields.ts';
import { admitsPoints, type Change, ConfigBuilder, type Expansion, plainProcedure } from './expansion.ts';
import { pinThreads, type SweepRule, sweepRules } from './sweep-parameters.ts';

type SweepChange = Change & { inFileName: string };

function hostsOf(place: Place, { hosts }: ExperimentConfig): HostEntry[] {
  return hosts.flatMap(({ name, ip, followerCount: followers = 1 }, index) => {
    if (name === '' && ip === '') place.at(index).error('This host needs a name or an ip.');
    if (followers === 0) place.at(index, 'follower_count').warn('This host has no followers, so it is left out.');
    if (followers === 0 || !place.at(index, 'follower_count').within(followers, 0, MAX_FOLLOWERS_PER_HOST)) return [];
    return { name: name || ip, ...(name && ip && { hostname: ip }), ...(followers > 1 && { followers }) };
  });
}

function checkParameters(place: Place, parameters: SweepParameters): void {
  if (parameters.maxOutstandingOps.length === 0) return;
  const conflict = (other: string) =>
    place
      .at('max_outstanding_ops')
      .error(`max_outstanding_ops makes a closed loop, and ${other} is for an open one. Keep one.`);
  if (parameters.offeredLoads.length > 0) conflict('offered_loads');
  else if (parameters.arrivalTimeDistributionType.length > 0) conflict('arrival_time_distribution_type');
}

/** For each parameter that is given, a change for each of its values. */
function axesOf(place: Place, parameters: SweepParameters, overrides: ConfigOverrides): SweepChange[][] {
  return (Object.keys(sweepRules) as (keyof SweepParameters)[]).flatMap((name) => {
    const rule = sweepRules[name] as SweepRule<unknown>;
    const parameter = snakeName({ name });
    if (parameters[name].length === 0) return [];
    if (name === 'experimentTimeSeconds' && overrides.experimentTimeNs !== undefined) {
      place.at(parameter).noEffect('the measured time that was given replaces it, so it is not swept');
      return [];
    }
    const changes = parameters[name].map((given, index): SweepChange => {
      if (rule.range) place.at(parameter, index).within(Number(given), ...rule.range);
      const value = rule.shown?.(given) ?? { text: String(Number(given)), number: Number(given) };
      return {
        place: place.at(parameter, index),
        fields: rule.fields,
        apply: (config) => rule.apply(config, given),
        shownAs: { parameter, value },
        inFileName: rule.inFileName?.(given) ?? `${parameter}-${value.text}`.replaceAll('_', ''),
      };
    });
    return [changes];
  });
}

/** Reports at `place`, and returns null if anything is wrong. */
export function expandSweep(
  place: Place,
  sweep: ExperimentConfig,
  template: Experiment,
  overrides: ConfigOverrides,
): Expansion | null {
  const parameters = sweep.verbsmarksSweepParameters;
  const parametersPlace = place.at('verbsmarks_sweep_parameters');
  if (sweep.localBaseDir)
    place.at('local_base_dir').noEffect('results go into the history, unless another folder is given');
  if (sweep.experimentExecutionLog)
    place.at('experiment_execution_log').noEffect('each run keeps its own journal and logs');
  if (/\p{Cc}/u.test(sweep.remoteBaseDir))
    place.at('remote_base_dir').error('remote_base_dir needs a path on one line.');
  place.at('experiment_iterations').within(sweep.experimentIterations, 0);
  const hosts = hostsOf(place.at('hosts'), sweep);
  if (parameters) checkParameters(parametersPlace, parameters);
  const axes = parameters ? axesOf(parametersPlace, parameters, overrides) : [];
  const trials = Math.max(1, sweep.experimentIterations);
  const count = axes.reduce((product, { length }) => product * length, 1);
  if (!admitsPoints(parametersPlace, count, trials) || place.errorCount > 0) return null;

  const builder = new ConfigBuilder(template, overrides);
  const finish = parameters?.numberOfThreads.length ? pinThreads : undefined;
  const combinations = axes
    .reduce<SweepChange[][]>((rows, axis) => rows.flatMap((row) => axis.map((change) => [...row, change])), [[]])
    .flatMap((changes) => {
      const built = builder.build(changes, place.at('traffic_pattern_template_file_path'), finish);
      return built ? { ...built, procedure: 0, fileStem: changes.map((one) => one.inFileName).join('_') } : [];
    });
  if (place.errorCount > 0) return null;
  return {
    kind: 'sweep',
    name: sweep.experimentLabel,
    description: sweep.experimentDescription,
    tags: [],
    trials,
    parameters: axes.flatMap(([first]) => first?.shownAs?.parameter ?? []),
    variedFields: axes.flatMap(([, second]) => second?.fields ?? []),
    combinations,
    procedures: [plainProcedure()],
    hosts,
    hostSupply: null,
    remoteDir: sweep.remoteBaseDir || undefined,
  };
}
