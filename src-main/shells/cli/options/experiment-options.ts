// The flags that change an experiment: --shape, --rails, --followers and --set.

import { type Command, Option } from 'commander';
import { isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import {
  type RailsName,
  railsByName,
  type ShapeName,
  shapeNames,
  shapesByName,
} from '../../../../src-shared/rdma/traffic/shapes.ts';
import { create } from '../../../../src-shared/wire/codec.ts';
import type { Experiment, TrafficPattern } from '../../../../src-shared/wire/generated/messages.ts';
import { Place } from '../../../experiment/checks/place.ts';
import { settingAxis } from '../../../experiment/expand/variants.ts';
import { isPingPong, iterationsOf } from '../../../experiment/pattern.ts';
import type { FlagChange } from '../../../experiment/read-config.ts';

export interface ExperimentOptions {
  shape?: ShapeName;
  rails?: RailsName;
  followers?: number;
  /** Each as FIELD=VALUE. */
  set?: string[];
}

function setChange(setting: string): FlagChange {
  const flag = `--set ${setting}`;
  const [, field, value] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
  if (field === undefined || value === undefined)
    throw inputError(`${flag}: Give a field and its value, such as batch_size=8.`);
  const place = new Place();
  const [change] = settingAxis(place, { field, value }).options;
  if (!change) throw inputError(`${flag}: ${place.findings.find(isError)?.message}`);
  return { flag, fields: change.fields, apply: (config) => change.apply(config) };
}

/** Keeps what a shape can say of the traffic that it replaces. */
function shapeOver(pattern: TrafficPattern, shape: ShapeName): void {
  const { shapedTraffic, explicitTraffic, bandwidthTraffic, uniformRandomTraffic } = pattern;
  const repeats = explicitTraffic?.flows.map(({ repeat }) => repeat) ?? [];
  pattern.shapedTraffic = create('ShapedTraffic', {
    qpsPerFlow: uniformRandomTraffic?.qpsPerFlow ?? repeats.reduce((most, repeat) => Math.max(most, repeat), 0),
    iterations: iterationsOf(pattern),
    pingPong: isPingPong(pattern),
    ...shapedTraffic,
    shape: shapesByName[shape],
    bidirectional: shape !== 'all-to-all' && (shapedTraffic ?? explicitTraffic ?? bandwidthTraffic)?.bidirectional,
  });
  pattern.explicitTraffic = pattern.bandwidthTraffic = pattern.uniformRandomTraffic = undefined;
  pattern.pingpongTraffic = pattern.incastTraffic = undefined;
  pattern.participants = null;
}

function shapeChange(shape: ShapeName): FlagChange {
  const apply = (config: Experiment): undefined => {
    for (const pattern of config.trafficPatterns) shapeOver(pattern, shape);
    Object.assign(config, { groupSize: 0, followerAliasToId: {}, followerNames: [] });
  };
  return { flag: `--shape ${shape}`, fields: ['shaped_traffic'], apply };
}

function railsChange(rails: RailsName): FlagChange {
  const apply = ({ trafficPatterns }: Experiment): string | undefined => {
    const shaped = trafficPatterns.flatMap(({ shapedTraffic }) => shapedTraffic ?? []);
    for (const traffic of shaped) traffic.rails = railsByName[rails];
    return shaped.length > 0 ? undefined : 'Only a shape keeps to rails or crosses them, and the config has none.';
  };
  return { flag: `--rails ${rails}`, fields: ['rails'], apply };
}

function sizeChange(followers: number): FlagChange {
  const apply = (config: Experiment): undefined => void (config.groupSize &&= followers);
  return { flag: `--followers ${followers}`, fields: ['group_size'], apply };
}

/** In the order in which they apply. Throws an 'input' ProblemError for a setting that cannot be read. */
export function changesFor({ shape, rails, followers, set = [] }: ExperimentOptions): FlagChange[] {
  return [
    ...(shape ? [shapeChange(shape)] : []),
    ...(rails ? [railsChange(rails)] : []),
    ...(followers ? [sizeChange(followers)] : []),
    ...set.map(setChange),
  ];
}

export function addSetOption(command: Command): Command {
  const collect = (setting: string, earlier: string[] = []): string[] => [...earlier, setting];
  return command.option(
    '--set <field=value>',
    'change a field of the config, as in batch_size=8; may be repeated',
    collect,
  );
}

/** --followers is among the target's flags. */
export function addExperimentOptions(command: Command): Command {
  command
    .addOption(new Option('--shape <shape>', 'who sends to whom, over all the hosts given').choices(shapeNames))
    .addOption(
      new Option('--rails <rails>', "whether a shape's flows keep to their rail").choices(Object.keys(railsByName)),
    );
  return addSetOption(command);
}
