import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { isDuration, messageTypeOf, snakeName } from '../../../src-main/experiment/syntax/fields.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import { projectRoot } from '../../support/cli.ts';

export const examples = readdirSync(join(projectRoot, 'examples'))
  .filter((name) => name.endsWith('.textpb'))
  .map((name) => ({ name, text: readFileSync(join(projectRoot, 'examples', name), 'utf8') }));

export const op = (name: string, more = '') => `op_ratio { op_code: RDMA_OP_${name} ratio: 1 ${more} }`;
export const fixedSize = (bytes: number | string) =>
  `message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_FIXED size_distribution_params_in_bytes { mean: ${bytes} }`;
export const BY_OPS = 'message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_BY_OPS';
export const UD = 'connection_type: CONNECTION_TYPE_UD';
export const openLoop = (gbps: number | string, kind = 'FIXED') =>
  `open_loop_parameters { offered_load_gbps: ${gbps} arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_${kind} }`;

const sound = {
  group: 'group_size: 4',
  top: '',
  flows: 'explicit_traffic { flows { initiator: 0 target: 1 } }',
  load: 'closed_loop_max_outstanding: 8',
  connection: 'connection_type: CONNECTION_TYPE_RC',
  pattern: '',
  ops: op('WRITE'),
  size: fixedSize(1000),
  time: 'experiment_time { seconds: 1 }',
  traffic: '',
};
export type Parts = Partial<typeof sound>;

export function patternText(parts: Parts = {}) {
  const { flows, load, connection, pattern, ops, size, time, traffic } = { ...sound, ...parts };
  const characteristics = ['traffic_characteristics {', ops, size, time, traffic, '}'];
  return ['traffic_patterns {', flows, load, connection, pattern, ...characteristics, '}', ''].join('\n');
}

/** A sound config, but for the parts given. */
export function configText(parts: Parts = {}) {
  return `${parts.group ?? sound.group}\n${patternText(parts)}${parts.top ?? ''}\n`;
}

export function configFrom(text: string) {
  const { config, diagnostics } = readConfig(text);
  if (!config) throw new Error(`${diagnostics.map(({ message }) => message).join('\n')}\n${text}`);
  return config;
}

/** Every field that a config can have, with the way to it. */
export function configFields(type = typeOf('Experiment'), way: string[] = []) {
  return type.fieldsArray.flatMap((field) => {
    const path = [...way, snakeName(field)];
    const inner = messageTypeOf(field);
    return [{ field, path }, ...(inner && !isDuration(inner) ? configFields(inner, path) : [])];
  });
}
